// Tolerances, as shares of the digits that a scalar has.
#pragma once

#include <cmath>
#include <limits>

namespace ESR::Kernels {

template <class Scalar>
struct Precision {
  static constexpr Scalar epsilon = std::numeric_limits<Scalar>::epsilon();
  // For one sum in another order: 2e-10 in a double.
  static Scalar tight() { return std::pow(epsilon, Scalar{5} / 8); }
  // For what a recurrence keeps equal: 1e-8.
  static Scalar moderate() { return std::sqrt(epsilon); }
  // For what it keeps roughly so: 1e-6.
  static Scalar loose() { return std::pow(epsilon, Scalar{3} / 8); }
  // Sums of squares below this are about to lose their digits.
  static Scalar nearUnderflow() {
    return std::numeric_limits<Scalar>::min() / (epsilon * epsilon * moderate());
  }
};

}  // namespace ESR::Kernels
