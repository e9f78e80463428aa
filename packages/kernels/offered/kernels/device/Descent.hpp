// The work of conjugate gradients on one row. D is a diagonal, and null for the identity.
#pragma once

#include "kernels/Descent.hpp"

namespace ESR::Kernels::Device {

// A pass of its own. Adds r'ᵀD r' and r'ᵀr' to the sums.
template <class Scalar>
struct Step {
  Descent<Scalar> descent;

  KOKKOS_FUNCTION void operator()(int row, Scalar* sums) const {
    const auto ofRow =
        descent.stepRow(row, descent.diagonal != nullptr ? descent.diagonal[row] : 1);
    sums[0] += ofRow.plain * ofRow.preconditioned;
    sums[1] += ofRow.plain * ofRow.plain;
  }
};

// Follows q = A p. Adds pᵀq, rᵀD q and qᵀD q to the sums.
template <class Scalar>
struct Curvatures {
  const Scalar* diagonal;
  const Scalar* r;
  const Scalar* p;

  KOKKOS_FUNCTION void operator()(int row, Scalar q, Scalar* sums) const {
    const Scalar scaled = (diagonal != nullptr ? diagonal[row] : 1) * q;
    sums[0] += p[row] * q;
    sums[1] += r[row] * scaled;
    sums[2] += q * scaled;
  }
};

}  // namespace ESR::Kernels::Device
