// A solve's pools from first to last: it finds and resumes old ones, begins new ones at each
// recovery, reads those of the dead, and removes them.
#pragma once

#include "solver/SolveState.hpp"
#include "storage/PoolMedium.hpp"

namespace ESR::ESR_INSTANCE {

class Persistence {
 public:
  Persistence(Job& job, PoolSettings settings,
              std::unique_ptr<PoolMedium> medium = std::make_unique<PoolMedium>())
      : job_(job),
        settings_(std::move(settings)),
        medium_(*medium),
        store(job, std::move(medium)) {}

  // Collective. Makes `solve`'s state that of the furthest whole generation of its system, if there
  // is one. Throws InvalidInput, and touches nothing, if there are pools that are not this run's.
  // `known` are the last solve's directories. For `activity`, see Directories::addThoseOfSpares().
  bool resume(SolveState& solve, Directories known, std::optional<int> activity);
  // Collective, once the pools are closed. Reads them to see where a resume would start.
  std::optional<int> furthestSaved(SolveState& solve) const;

  // Collective. Begins the solve's pools, with what the store has staged since the last call. If
  // that fails it throws InvalidInput at the start of a solve, and later only warns.
  std::unique_ptr<Policy> beginPools(SolveState& solve, bool atStart);
  // Collective, once all have agreed that the solve's pools hold a generation.
  void removeOlderPools(SolveState& solve);
  // Collective, whenever a generation stands. Removes the retained pools that it has caught up
  // with.
  void removePassedPools(SolveState& solve);

  // Collective. Reads what the pools have of the shards that `lost` names.
  void readLostShards(PoolHistory& history, const std::vector<int>& lost) {
    medium_.readLost(setOf(history), lost);
  }
  // Collective.
  bool covers(const std::vector<int>& lost, const Method& method, const Scalars& scalars,
              ProtectedState contents) const;
  void offer(const Layout& layout, const Method& method, SavedVector vector, const Scalars& scalars,
             RowTransfer& transfer) const;

 private:
  PoolSet setOf(PoolHistory& history) const {
    return {job_.libraryComm(), &job_, settings_, history};
  }

  ShardKey keyOfLost(const Method& method, SavedVector vector, const Scalars& scalars,
                     int shard) const;

  const Job& job_;
  PoolSettings settings_;
  PoolMedium& medium_;
  bool allPoolsStand_ = true;

 public:
  Store store;  // whose entries are in the pools
};

}  // namespace ESR::ESR_INSTANCE
