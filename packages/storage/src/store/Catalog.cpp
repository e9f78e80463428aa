#include "Catalog.hpp"

#include <algorithm>

#include "comm/Roster.hpp"

namespace ESR {

void place(Entry& entry, const std::vector<int>& members, const Placement& placement) {
  entry.submitters = members;
  entry.holders.assign(members.size(), {});
  entry.checksums.assign(members.size(), 0);
  entry.corrupted.assign(members.size(), 0);
  for (int shard = 0; shard < entry.partition.shards(); ++shard) {
    if (entry.partition.isEmpty(shard)) continue;
    for (const int rank : placement.holders(shard, entry.replication.replicas)) {
      if (rank == shard && entry.replication.submitterKeepsOriginal) continue;
      entry.holders[shard].push_back(members[rank]);
    }
  }
}

void inheritUnchangedShards(const Entry& before, Entry& entry) {
  if (before.epoch != entry.epoch || before.digests.empty() ||
      before.partition.starts != entry.partition.starts || before.holders != entry.holders)
    return;
  for (std::size_t shard = 0; shard < entry.versions.size(); ++shard) {
    if (before.digests[shard] != entry.digests[shard]) continue;
    entry.versions[shard] = before.versions[shard];
    entry.checksums[shard] = before.checksums[shard];
  }
}

void forgetDeadHolders(Entry& entry, const std::vector<int>& members) {
  const MemberIndex living(members);
  for (std::vector<int>& holders : entry.holders) {
    holders.erase(std::remove_if(holders.begin(), holders.end(),
                                 [&](int holder) { return !living.contains(holder); }),
                  holders.end());
  }
}

std::vector<Move> replenish(Entry& entry, const std::vector<int>& members,
                            const Placement& placement) {
  const MemberIndex rankOf(members);
  std::vector<Move> moves;
  for (int shard = 0; shard < entry.partition.shards(); ++shard) {
    std::vector<int>& holders = entry.holders[shard];
    const std::size_t sources = holders.size();
    if (sources == 0) continue;
    std::vector<int> ranks;
    ranks.reserve(sources);
    for (const int holder : holders) ranks.push_back(rankOf[holder]);
    if (entry.replication.submitterKeepsOriginal && rankOf.contains(entry.submitters[shard])) {
      ranks.push_back(rankOf[entry.submitters[shard]]);
    }
    const std::size_t present = ranks.size();
    placement.extend(ranks, entry.replication.replicas, shard);
    for (std::size_t i = present; i < ranks.size(); ++i) {
      moves.push_back({shard, ranks[i % sources], ranks[i]});
      holders.push_back(members[ranks[i]]);
    }
  }
  return moves;
}

}  // namespace ESR
