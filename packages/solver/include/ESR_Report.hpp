#pragma once

#include <optional>
#include <vector>

#include "ESR_Observer.hpp"

namespace ESR {

/// Why a solve ended. The same on all ranks.
enum class StopReason {
  Converged,
  MaximumIterations,
  NotPositiveDefinite,
  NotANumber,
  StopRequested,
  Breakdown,  ///< the recurrence would divide by zero, even when started anew
  MaximumRestarts,
  Stagnation,      ///< a whole cycle of GMRES has gained nothing, and neither would the next
  LossOfAccuracy,  ///< the method's estimate has met the tolerance, but b - A x cannot
  /// GMRES has exhausted the Krylov space, so that only rounding keeps x from the tolerance. Where
  /// x meets it, the reason is Converged.
  HappyBreakdown
};

/// The reason in words, such as "maximum iterations".
const char* nameOf(StopReason reason);

/// What a solve did. All but solveSeconds is the same on all ranks.
struct Report {
  bool converged = false;
  StopReason reason = StopReason::MaximumIterations;
  int iterations = 0;            ///< the index that the method reached
  int repeatedIterations = 0;    ///< those done again after failures
  int period = 0;                ///< iterations between generations, at the end; 0 if unprotected
  double iterationSeconds = 0;   ///< of late; 0 unless some iterations saved nothing
  double generationSeconds = 0;  ///< what a generation added to those
  double achievedTolerance = 0;  ///< the recurrence's largest scaled residual norm
  double trueRelativeResidual = 0;  ///< the largest of |b - A x| / |b|, or |b - A x| if b = 0
  long long rows = 0;
  long long entries = 0;
  long long mostEntriesOnARank = 0;  ///< at the end
  int ranksStart = 0;
  int ranksEnd = 0;
  double solveSeconds = 0;  ///< all of solve(), setting up the protection included
  std::optional<int> resumedFromIteration;
  long long redundantBytes = 0;   ///< copies in RAM at the end, on all ranks together
  long long persistentBytes = 0;  ///< copies in pools, likewise
  std::vector<Recovery> recoveries;
  std::vector<int>
      corruptions;  ///< the iterations at which a check has failed, and the solve gone back
  double conditionEstimate = -1;   ///< of the preconditioned matrix, if "Estimate Condition Number"
  long long staticBytesSaved = 0;  ///< of A, b and P: those that had changed since the last solve
  /// After a stop on request: the iteration that a resume will start from, found by reading the
  /// pools. Nothing if none that this job can reach holds a whole generation.
  std::optional<int> savedIteration;
};

}  // namespace ESR
