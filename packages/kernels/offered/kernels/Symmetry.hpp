// When one triangle of a matrix can stand for the other, whose entries are then its conjugates.
#pragma once

#include <Kokkos_Core.hpp>
#include <cmath>

#include "kernels/Precision.hpp"

namespace ESR::Kernels {

enum class Symmetry {
  Unknown,
  Promised  // by the caller, so that a difference between a_ij and a_ji is rounding
};

template <class Scalar>
KOKKOS_FUNCTION RealOf<Scalar> smallerMagnitude(Scalar a, Scalar b) {
  return std::abs(b) < std::abs(a) ? std::abs(b) : std::abs(a);
}

// Whether one value can stand for both. Assembly sums a_ij and a_ji in different orders, and where
// terms cancel it leaves noise of the diagonal's size. The product's own rounding is larger.
template <class Scalar>
KOKKOS_FUNCTION bool areMirrorImages(Scalar a, Scalar b, Scalar oneDiagonal, Scalar otherDiagonal,
                                     Symmetry symmetry) {
  const RealOf<Scalar> noise =
      symmetry == Symmetry::Promised ? smallerMagnitude(oneDiagonal, otherDiagonal) / 2 : 0;
  const RealOf<Scalar> rounding = 4 * smallerMagnitude(a, b);
  return std::abs(a - conjugate(b)) <=
         Precision<Scalar>::epsilon * (rounding < noise ? noise : rounding);
}

}  // namespace ESR::Kernels
