// Who holds which shard of an entry. Every rank has the same catalog, and changes it by the same
// rules without messages.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ESR_Store.hpp"
#include "storage/BlockPartition.hpp"
#include "storage/Medium.hpp"
#include "storage/Placement.hpp"

namespace ESR {

// How a shard's copies are named and numbered, which is as when they were sent.
struct Stored {
  unsigned long long version = 0;
  int shard = 0;
  BlockId shift = 0;  // a block's id in there, less its id now
};

struct Entry {
  std::string name;
  Replication replication;
  BlockPartition partition;
  int epoch = 0;  // of the Job, when it was placed
  // By shard:
  std::vector<Stored> stored = {};
  std::vector<std::uint64_t> digests = {};     // empty unless the submitters gave them
  std::vector<int> submitters = {};            // launch ranks
  std::vector<std::vector<int>> holders = {};  // launch ranks
  std::vector<std::uint64_t> checksums = {};   // of what was submitted
  std::vector<int> corrupted = {};             // how many copies have been found so
  // Of its parity, if it has any. The epoch is -1 once a shard has moved since.
  unsigned long long parityVersion = 0;
  int parityEpoch = -1;

  bool usesParity() const { return replication.parityGroupSize > 0 && replication.replicas > 1; }
  ShardKey keyOf(int shard) const { return {name, stored.at(shard).version, stored[shard].shard}; }
  std::optional<int> shardOf(const ShardKey& key) const;
  auto fields() {
    return std::tie(name, replication, partition, epoch, stored, digests, submitters, holders,
                    checksums, corrupted, parityVersion, parityEpoch);
  }
};

// Fills in the submitters and holders of a new entry.
void place(Entry& entry, const std::vector<int>& members, const Placement& placement);

// Gives `entry` the copies of those shards of `before` that have the same contents and holders.
void inheritUnchangedShards(const Entry& before, Entry& entry);

// The same where the ranks or the blocks' numbers may have changed. A shard keeps its holders, if
// they still make it as safe as new ones would.
void inheritRenumberedShards(const Entry& before, Entry& entry, const Placement& placement);

// Gives `entry` the shards and the parity of `before`, if no shard has changed.
void inheritWithParity(const Entry& before, Entry& entry);

void forgetDeadHolders(Entry& entry, const std::vector<int>& members);

// A copy that a repair makes, between ranks as they are numbered now.
struct Move {
  int shard;
  int from;
  int to;
};

// Adds holders to every shard that still has a copy but too few.
std::vector<Move> replenish(Entry& entry, const std::vector<int>& members,
                            const Placement& placement);

}  // namespace ESR
