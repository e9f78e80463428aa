// What real and complex scalars have in common. Sums and sizes have double precision for all of
// them, so that the squares of floats stay in range.
#pragma once

#include <Kokkos_Core.hpp>
#include <cmath>
#include <complex>
#include <type_traits>
#include <utility>

namespace ESR {

// In the outer namespace, where the loops of the methods find it too.
#pragma omp declare reduction(+ : std::complex<double> : omp_out += omp_in)

namespace Kernels {

template <class Scalar>
using RealOf = decltype(std::real(Scalar{}));

template <class Scalar>
constexpr bool isComplex = !std::is_same_v<Scalar, RealOf<Scalar>>;

template <class Scalar>
using WideOf = std::conditional_t<isComplex<Scalar>, std::complex<double>, double>;

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real conjugate(Real a) {
  return a;
}
template <class Real>
std::complex<Real> conjugate(std::complex<Real> a) {
  return std::conj(a);
}

// The term of an inner product: the conjugate of a, times b.
template <class Scalar>
KOKKOS_INLINE_FUNCTION WideOf<Scalar> innerTerm(Scalar a, Scalar b) {
  return WideOf<Scalar>(conjugate(a)) * WideOf<Scalar>(b);
}

// Its real part, which is all that a Hermitian form has.
KOKKOS_INLINE_FUNCTION double realTerm(double a, double b) {
  return a * b;
}
inline double realTerm(std::complex<double> a, std::complex<double> b) {
  return a.real() * b.real() + a.imag() * b.imag();
}

// Its imaginary part.
KOKKOS_INLINE_FUNCTION double imaginaryTerm(double /*a*/, double /*b*/) {
  return 0;
}
inline double imaginaryTerm(std::complex<double> a, std::complex<double> b) {
  return a.real() * b.imag() - a.imag() * b.real();
}

template <class Scalar>
KOKKOS_INLINE_FUNCTION double squareOf(Scalar a) {
  return realTerm(a, a);
}

KOKKOS_INLINE_FUNCTION double absolute(double a) {
  return std::abs(a);
}
// std::abs() guards against overflow at many times the cost.
inline double absolute(std::complex<double> a) {
  return std::isnormal(squareOf(a)) ? std::sqrt(squareOf(a)) : std::abs(a);
}

template <class Scalar>
bool isFinite(Scalar a) {
  return std::isfinite(std::real(a)) && std::isfinite(std::imag(a));
}

// Any fixed order, so that the terms of a sum can be given one.
template <class Scalar>
bool comesBefore(Scalar a, Scalar b) {
  return std::pair(std::real(a), std::imag(a)) < std::pair(std::real(b), std::imag(b));
}

// Sums travel as doubles, of which a complex one takes two.
template <class Wide>
struct Parts {
  static constexpr int count = isComplex<Wide> ? 2 : 1;

  static void add(double* sums, int index, Wide term) {
    sums[count * index] += std::real(term);
    if (isComplex<Wide>) sums[count * index + 1] += std::imag(term);
  }
  static Wide at(const double* sums, int index) {
    if constexpr (isComplex<Wide>) {
      return {sums[2 * index], sums[2 * index + 1]};
    } else {
      return sums[index];
    }
  }
};

}  // namespace Kernels
}  // namespace ESR
