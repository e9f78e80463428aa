#include "Protection.hpp"

#include "InRamPolicy.hpp"

namespace ESR {

Protection::Protection(Job& job, const Settings& settings, Store& inRam)
    : pools(usesPools(settings.policy)
                ? std::make_optional<Persistence>(job, settings.policy, settings.nvram)
                : std::nullopt),
      store(settings.storeIsInPools() ? inPools.emplace(job, pools->medium()) : inRam) {}

void Protection::protect(Stand& stand, bool atStart) {
  System& system = stand.system;
  if (system.plan.policy == PolicyKind::None) return;
  const Settings& settings = stand.ledger.settings;
  if (stand.ledger.period == 0) stand.ledger.period = system.plan.period;
  staticBytesSaved += stageStaticData(store, system, !inPools);
  stand.generations.emplace(pools ? pools->beginPools(stand, atStart) : makeInRamPolicy(system),
                            stand.ledger.period, system.plan.protectedState);
  if (settings.period == 0) stand.generations->tunePeriod(settings.meanTimeBetweenFailures);
  stand.generations->open(stand.state);
}

}  // namespace ESR
