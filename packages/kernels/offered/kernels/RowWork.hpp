// A method's work on one row is a small object, which a processor's loop or a device's kernel calls
// with the row's number. It holds plain pointers, and its type is public, as nvcc wants it.
#pragma once

#include "kernels/Arithmetic.hpp"

namespace ESR::Kernels {

// What a row adds to the sums of a pass. Not an array, which would keep a loop from vectorising.
struct Terms {
  double a = 0;
  double b = 0;
  double c = 0;
  double d = 0;
  double e = 0;
};

// In place of a vector, without its memory traffic.
template <class Scalar, int Value>
struct Constant {
  KOKKOS_FORCEINLINE_FUNCTION Scalar operator[](int /*row*/) const { return Value; }
};

// Calls body(d), where d[row] is the diagonal's entry. A null one is the identity.
template <class Scalar, class Body>
void withDiagonal(const Scalar* diagonal, const Body& body) {
  diagonal != nullptr ? body(diagonal) : body(Constant<Scalar, 1>{});
}

template <class Scalar>
struct SetToZero {
  Scalar* result;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int i) const { result[i] = 0; }
};

template <class Scalar>
struct Copy {
  const Scalar* source;
  Scalar* result;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int i) const { result[i] = source[i]; }
};

// result = a − result
template <class Scalar>
struct SubtractFrom {
  const Scalar* a;
  Scalar* result;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int i) const { result[i] = a[i] - result[i]; }
};

}  // namespace ESR::Kernels
