// Tolerances, as shares of the digits that a scalar has.
#pragma once

#include <algorithm>
#include <limits>

#include "kernels/Arithmetic.hpp"

namespace ESR::Kernels {

template <class Scalar>
struct Precision {
  static constexpr RealOf<Scalar> epsilon = std::numeric_limits<RealOf<Scalar>>::epsilon();
  // For one sum in another order: 2e-10 in a double.
  static double tight() { return std::pow(double{epsilon}, 5.0 / 8); }
  // For what a recurrence keeps equal: 1e-8.
  static double moderate() { return std::sqrt(double{epsilon}); }
  // For what it keeps roughly so: 1e-6.
  static double loose() { return std::pow(double{epsilon}, 3.0 / 8); }
  // Sums of squares below this are about to lose their digits, or the entries that they are of.
  static double nearUnderflow() {
    const double entry = double{std::numeric_limits<RealOf<Scalar>>::min()} / epsilon;
    return std::max(std::pow(entry, 2),
                    std::numeric_limits<double>::min() / (moderate() * epsilon * epsilon));
  }
};

}  // namespace ESR::Kernels
