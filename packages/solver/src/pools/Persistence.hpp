// A solve's pools from first to last: it finds and resumes old ones, begins new ones at each
// recovery, reads those of the dead, and removes them.
#pragma once

#include "solver/NvramPolicy.hpp"
#include "solver/PoolPlaces.hpp"
#include "solver/SolveState.hpp"

namespace ESR {

class Persistence {
 public:
  Persistence(const Job& job, PolicyKind policy, NvramSettings settings)
      : job_(job), policy_(policy), settings_(std::move(settings)) {}

  // For a Store whose entries are to be in the pools. It must not outlive this object.
  std::unique_ptr<Medium> medium();

  // Collective. Makes `solve`'s state that of the furthest whole generation of its system, if there
  // is one. Throws InvalidInput, and touches nothing, if there are pools that are not this run's.
  // `known` are the last solve's directories. For `activity`, see Directories::addThoseOfSpares().
  bool resume(SolveState& solve, Directories known, std::optional<int> activity);
  // Collective, once the pools are closed. Reads them to see where a resume would start.
  std::optional<int> furthestSaved(const SolveState& solve) const;

  // Collective. Begins the solve's pools, with what the store has staged since the last call. If
  // that fails it throws InvalidInput at the start of a solve, and later only warns.
  std::unique_ptr<Policy> beginPools(SolveState& solve, bool atStart);
  // Collective, once all have agreed that the solve's pools hold a generation.
  void removeOlderPools(const SolveState& solve);
  // Collective, whenever a generation stands. Removes the retained pools that it has caught up
  // with.
  void removePassedPools(SolveState& solve);

  // Collective. Reads what the pools have of the shards that `lost` names.
  void readLostShards(const PoolEpoch& epoch, const std::vector<int>& lost);
  // Collective.
  bool covers(const std::vector<int>& lost, int iteration, ProtectedState contents) const;
  void offer(const Layout& layout, int iteration, Field field, RowTransfer& transfer) const;

 private:
  class PoolMedium;

  std::vector<std::unique_ptr<PoolSink>> createShelves(const Shelving& shelving,
                                                       const SolveState& solve,
                                                       std::string& error) const;

  const Job& job_;
  PolicyKind policy_;
  NvramSettings settings_;
  std::unique_ptr<PoolDirectory> snapshots_;
  std::map<ShardKey, Bytes> staged_;
  std::map<ShardKey, Bytes> lost_;
  bool allPoolsStand_ = true;
};

}  // namespace ESR
