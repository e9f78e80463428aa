// Generations in pools: this rank's own, mirrored on other ranks or storage ranks, and in
// snapshots.
#pragma once

#include "solver/Records.hpp"
#include "solver/System.hpp"

namespace ESR {

struct SnapshotSchedule {
  PoolDirectory* directory = nullptr;  // null for no snapshots
  int period = 0;                      // in iterations
  int kept = 0;
  int* lastNumber = nullptr;
  std::function<void(int number)> removeBefore;
};

// Where an NvramPolicy writes.
struct Shelving {
  PoolName name;
  PoolPlan plan;
  std::vector<std::unique_ptr<PoolSink>> sinks;  // each gets every record
  Routes mirrors;                                // whole shards, between compute ranks
  SnapshotSchedule snapshots;

  void write(const ShardKey& key, Bytes bytes) const {
    const auto owner = std::make_shared<Bytes>(std::move(bytes));
    for (const auto& sink : sinks) sink->write(key, {spanOf(*owner)}, owner);
  }
};

// Adds the room that the policy needs to `shelving.plan`.
void reserveForGenerations(Shelving& shelving, const System& system, const Description& like);

// Collective. `like` gives all of a Description but its scalars. `system` must outlive the policy.
std::unique_ptr<Policy> makeNvramPolicy(const System& system, Shelving shelving, Description like);

}  // namespace ESR
