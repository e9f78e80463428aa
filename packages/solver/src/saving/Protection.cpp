#include "Protection.hpp"

namespace ESR::ESR_INSTANCE {

Protection::Protection(Job& job, const Settings& settings, Store& inRam)
    : pools(usesPools(settings.policy) ? std::make_optional<Persistence>(job, settings.nvram)
                                       : std::nullopt),
      store(settings.storeIsInPools() ? pools->store : inRam) {}

void Protection::protect(SolveState& solve, bool atStart) {
  System& system = solve.system;
  if (system.plan.policy == PolicyKind::None) return;
  const Settings& settings = solve.history.settings;
  if (solve.history.period == 0) solve.history.period = system.plan.period;
  staticBytesSaved += stageStaticData(store, system, !settings.storeIsInPools());
  solve.generations.emplace(pools ? pools->beginPools(solve, atStart) : makeInRamPolicy(system),
                            solve.history.period, system.plan.protectedState);
  if (settings.period == 0) solve.generations->tunePeriod(settings.meanTimeBetweenFailures);
  if (Cycles* cycles = system.iteration->cycles()) {
    // Only a resume, or a recovery under another preconditioner, starts from the latest x.
    solve.generations->followCycles(
        [cycles, &solve] { cycles->formLatest(solve.state); },
        pools || system.preconditioner.kind == PreconditionerKind::General || settings.period > 0);
  }
  solve.generations->open(solve.state);
}

}  // namespace ESR::ESR_INSTANCE
