#include "comm/Collectives.hpp"
#include "comm/Warning.hpp"
#include "iteration/Residuals.hpp"
#include "saving/Protection.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// Of x as the caller gets it, which may underflow or overflow when its magnification ends.
TrueResidual trueResidualOf(SolveState& solve) {
  System& system = solve.system;
  const PerColumn& factors = solve.history.magnification;
  const Columns& x = solve.state.solution();
  if (std::all_of(factors.begin(), factors.end(), [](double factor) { return factor == 1; }))
    return trueResidual(system, x);
  const OwnedColumns rounded(system.rows(), system.width());
  copyRows(x, *rounded, system.rows());
  multiplyRows(*rounded, system.rows(), reciprocals(factors));
  multiplyRows(*rounded, system.rows(), factors);
  const TrueResidual residual = trueResidual(system, *rounded, factors);
  if (residual.relative > 2 * trueResidual(system, x, factors).relative + 4 * Precision::epsilon)
    warnOnce(system.rank == 0,
             std::string("x is beyond the range of a ") + scalarName + ", and has lost its digits");
  return residual;
}

void warnOfLargeRows(const System& system, long long rows) {
  const bool most = 2 * static_cast<BlockId>(rows) > system.layout.starts.back();
  if (rows == 0) return;
  warnOnce(
      system.rank == 0,
      std::string("the residual's norm has met the tolerance, but ") + (most ? "most" : "some") +
          " rows' residuals are still large for their own size, so x may be far off there. The "
          "norm sees only the largest rows: scale the system, lower the tolerance, or " +
          (system.method.hasCycles ? "precondition from the left"
                                   : "scale by the Norm of Preconditioned Initial Residual"));
}

// Ifpack2 makes up an inverse for it, and says nothing.
void warnOfZeroDiagonal(System& system) {
  if (system.preconditioner.kind != PreconditionerKind::Diagonal || system.matrix.is_null()) return;
  const OwnedColumns sizes = system.product.diagonalSizes();
  if (onAnyRank(system.comm,
                std::count((*sizes).data(), (*sizes).data() + system.rows(), Scalar{}) > 0))
    warnOnce(system.rank == 0, "A has a zero on its diagonal, so Jacobi cannot precondition it");
}

}  // namespace

Report reportOn(SolveState& solve, const Protection& protection, StopReason reason) {
  System& system = solve.system;
  const SolveHistory& history = solve.history;
  const TrueResidual residual = trueResidualOf(solve);
  if (reason == StopReason::Converged && !std::isfinite(residual.relative))
    reason = StopReason::NotANumber;
  if (reason == StopReason::Converged) warnOfLargeRows(system, residual.rowsLeftLarge);
  if (!(residual.relative < 1)) warnOfZeroDiagonal(system);
  Report report;
  report.converged = reason == StopReason::Converged;
  report.reason = reason;
  report.iterations = solve.state.scalars.iteration;
  report.repeatedIterations = history.repeatedIterations;
  report.period = history.period;
  report.achievedTolerance = solve.state.scalars.largestScaledResidual();
  report.trueRelativeResidual = residual.relative;
  report.rows = static_cast<long long>(system.map->getGlobalNumElements());
  report.entries = history.rowSpan.entries;
  report.mostEntriesOnARank = maxOverRanks(system.comm, system.entries());
  report.ranksStart = history.ranksStart;
  report.ranksEnd = system.layout.ranks();
  if (solve.generations) {
    const Policy& policy = solve.generations->policy();
    report.iterationSeconds = solve.generations->meanCosts().iteration;
    report.generationSeconds = solve.generations->meanCosts().generation;
    const std::size_t inRam =
        policy.redundantBytes() +
        (history.settings.storeIsInPools() ? 0 : protection.store.bytesHeld());
    report.redundantBytes = sumOverRanks(system.comm, static_cast<long long>(inRam));
    report.persistentBytes =
        sumOverRanks(system.comm, static_cast<long long>(policy.persistentBytes()));
  }
  report.resumedFromIteration = history.resumedFrom;
  report.recoveries = history.recoveries;
  report.corruptions = history.corruptions;
  report.staticBytesSaved =
      sumOverRanks(system.comm, static_cast<long long>(protection.staticBytesSaved));
  report.conditionEstimate = history.lanczos.conditionNumber();
  return report;
}

}  // namespace ESR::ESR_INSTANCE
