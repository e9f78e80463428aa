#include "Reporting.hpp"

#include <array>

#include "Residuals.hpp"
#include "comm/src/Collectives.hpp"

namespace ESR {

const char* nameOf(StopReason reason) {
  static constexpr std::array names{"converged", "maximum iterations", "not positive definite",
                                    "not a number", "stop requested"};
  return names.at(static_cast<std::size_t>(reason));
}

Report reportOn(Stand& stand, const Protection& protection, StopReason reason) {
  System& system = stand.system;
  const Ledger& ledger = stand.ledger;
  Report report;
  report.converged = reason == StopReason::Converged;
  report.reason = reason;
  report.iterations = stand.state.scalars.iteration;
  report.repeatedIterations = ledger.repeatedIterations;
  report.period = ledger.period;
  report.achievedTolerance = stand.state.scalars.largestScaledResidual();
  report.trueRelativeResidual = trueRelativeResidual(system, stand.state.vectors().x);
  report.rows = static_cast<long long>(system.layout.starts.back());
  report.entries = ledger.rowSpan.entries;
  report.mostEntriesOnARank = maxOverRanks(system.comm, system.entries());
  report.ranksStart = ledger.ranksStart;
  report.ranksEnd = system.layout.ranks();
  if (stand.generations) {
    const Policy& policy = stand.generations->policy();
    report.iterationSeconds = stand.generations->meanCosts().iteration;
    report.generationSeconds = stand.generations->meanCosts().generation;
    const std::size_t inRam = policy.redundantBytes() +
                              (ledger.settings.storeIsInPools() ? 0 : protection.store.bytesHeld());
    report.redundantBytes = sumOverRanks(system.comm, static_cast<long long>(inRam));
    report.persistentBytes =
        sumOverRanks(system.comm, static_cast<long long>(policy.persistentBytes()));
  }
  report.resumedFromIteration = ledger.resumedFrom;
  report.recoveries = ledger.recoveries;
  report.corruptions = ledger.corruptions;
  report.staticBytesSaved =
      sumOverRanks(system.comm, static_cast<long long>(protection.staticBytesSaved));
  report.conditionEstimate = ledger.lanczos.conditionNumber();
  return report;
}

}  // namespace ESR
