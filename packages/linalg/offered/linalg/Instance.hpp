// The private code is compiled once for each scalar, in a namespace for each. So it needs no
// template syntax, and no header of the application's sees it. Its aliases hide the public ones,
// which are for double.
#pragma once

#include "ESR_TpetraTypes.hpp"
#include "kernels/Arithmetic.hpp"

#if defined(ESR_COMPILE_FOR_FLOAT)
#define ESR_INSTANCE ForFloat
#define ESR_SCALAR float
#elif defined(ESR_COMPILE_FOR_COMPLEX)
#define ESR_INSTANCE ForComplex
#define ESR_SCALAR std::complex<double>
#else
#define ESR_COMPILE_FOR_DOUBLE
#define ESR_INSTANCE ForDouble
#define ESR_SCALAR double
#endif

namespace ESR {
namespace ESR_INSTANCE {

using Scalar = ESR_SCALAR;
using Real = Kernels::RealOf<Scalar>;
using Wide = Kernels::WideOf<Scalar>;
using MultiVector = Tpetra::MultiVector<Scalar>;
using Operator = Tpetra::Operator<Scalar>;
using CrsMatrix = Tpetra::CrsMatrix<Scalar>;

constexpr bool isComplex = Kernels::isComplex<Scalar>;
constexpr bool isDouble = std::is_same_v<Scalar, double>;
// Pools have it.
constexpr const char* scalarName = isDouble ? "double" : isComplex ? "complex double" : "float";

// Tpetra stores Kokkos::complex, which has the layout of std::complex.
inline const Scalar* asScalars(const MultiVector::impl_scalar_type* values) {
  return reinterpret_cast<const Scalar*>(values);
}
inline Scalar* asScalars(MultiVector::impl_scalar_type* values) {
  return reinterpret_cast<Scalar*>(values);
}

}  // namespace ESR_INSTANCE

// Code that is compiled only once uses this one.
#ifdef ESR_COMPILE_FOR_DOUBLE
using namespace ForDouble;
#endif

}  // namespace ESR
