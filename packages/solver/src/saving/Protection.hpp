// The copies that a solve makes, wherever its settings put them.
#pragma once

#include "pools/Persistence.hpp"

namespace ESR::ESR_INSTANCE {

// The methods are collective.
class Protection {
 public:
  // `inRam` outlives the solve, so that the next need not copy again what is unchanged.
  Protection(Job& job, const Settings& settings, Store& inRam);

  // Makes the solve's copies. They count from the store's next commit.
  void protect(SolveState& solve, bool atStart);

  std::optional<Persistence> pools;  // under the NVRAM policies
  Store& store;                      // of the static data
  std::size_t staticBytesSaved = 0;  // by this rank
};

// Collective. Of a solve that has ended, with what its protection has cost.
Report reportOn(SolveState& solve, const Protection& protection, StopReason reason);

}  // namespace ESR::ESR_INSTANCE
