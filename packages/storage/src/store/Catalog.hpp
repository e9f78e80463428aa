// Who holds which shard of an entry. Every rank has the same catalog, and changes it by the same
// rules without messages.
#pragma once

#include <string>
#include <vector>

#include "ESR_Store.hpp"
#include "storage/BlockPartition.hpp"
#include "storage/Medium.hpp"
#include "storage/Placement.hpp"

namespace ESR {

struct Entry {
  std::string name;

  Replication replication;
  BlockPartition partition;
  int epoch = 0;  // of the Job, when it was placed
  // By shard:
  std::vector<unsigned long long> versions = {};
  std::vector<std::uint64_t> digests = {};     // empty unless the submitters gave them
  std::vector<int> submitters = {};            // launch ranks
  std::vector<std::vector<int>> holders = {};  // launch ranks
  std::vector<std::uint64_t> checksums = {};   // of what was submitted
  std::vector<int> corrupted = {};             // how many copies have been found so

  ShardKey keyOf(int shard) const { return {name, versions.at(shard), shard}; }
  bool has(const ShardKey& key) const {
    return key.entry == name && key.shard < partition.shards() &&
           versions[key.shard] == key.version;
  }
  auto fields() {
    return std::tie(name, replication, partition, epoch, versions, digests, submitters, holders,
                    checksums, corrupted);
  }
};

// Fills in the submitters and holders of a new entry.
void place(Entry& entry, const std::vector<int>& members, const Placement& placement);

// Gives `entry` the versions and checksums of those shards of `before` that have the same contents
// and holders.
void inheritUnchangedShards(const Entry& before, Entry& entry);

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
