// True residuals, and the tests of a state that has been restored. All are collective.
#pragma once

#include "solver/System.hpp"

namespace ESR::ESR_INSTANCE {

PerColumn norms(const System& system, const Columns& vectors);

// r = b − A x
void computeResidual(System& system, const Columns& x, const Columns& r);

struct TrueResidual {
  double relative = 0;          // the largest ‖b − A x‖ / ‖b‖ of all columns, with 1 for ‖b‖ = 0
  long long rowsLeftLarge = 0;  // for their own size, and far beyond what that norm suggests
};
TrueResidual trueResidual(System& system, const Columns& x, const PerColumn& magnification = {});

// How far the state's residual is from b − A x, in the worst row for that row's own size.
enum class ResidualGap {
  Negligible,  // no more than the tolerance needs or rounding allows
  Small,
  Large  // the state is corrupted, or belongs to another system
};
// `sizes` stands in for x where the rows' scales are taken, if it is given.
ResidualGap residualGap(System& system, const State& state, double tolerance,
                        const PerColumn& initial, const Columns* sizes = nullptr);

inline bool residualMatches(System& system, const State& state, double tolerance,
                            const PerColumn& initial) {
  return residualGap(system, state, tolerance, initial) == ResidualGap::Negligible;
}

// Whether the residual has the norm that the scalars give it.
bool normMatches(const System& system, const State& state);

}  // namespace ESR::ESR_INSTANCE
