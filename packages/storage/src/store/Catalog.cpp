#include "Catalog.hpp"

#include <algorithm>
#include <set>

#include "comm/Roster.hpp"

namespace ESR {

std::optional<int> Entry::shardOf(const ShardKey& key) const {
  const auto isIt = [&](const Stored& each) {
    return each.version == key.version && each.shard == key.shard;
  };
  if (key.entry != name) return std::nullopt;
  // As it is unless the shards have been numbered anew.
  if (static_cast<std::size_t>(key.shard) < stored.size() && isIt(stored[key.shard]))
    return key.shard;
  const auto found = std::find_if(stored.begin(), stored.end(), isIt);
  if (found == stored.end()) return std::nullopt;
  return static_cast<int>(found - stored.begin());
}

void place(Entry& entry, const std::vector<int>& members, const Placement& placement) {
  entry.submitters = members;
  entry.holders.assign(members.size(), {});
  entry.checksums.assign(members.size(), 0);
  entry.corrupted.assign(members.size(), 0);
  for (int shard = 0; shard < entry.partition.shards(); ++shard) {
    if (entry.partition.isEmpty(shard)) continue;
    const int copies = entry.usesParity() ? 1 : entry.replication.replicas;
    for (const int rank : placement.holders(shard, copies)) {
      if (rank == shard && entry.replication.submitterKeepsOriginal && !entry.usesParity())
        continue;
      entry.holders[shard].push_back(members[rank]);
    }
  }
}

void inheritUnchangedShards(const Entry& before, Entry& entry) {
  if (before.epoch != entry.epoch || before.digests.empty() ||
      before.partition.starts != entry.partition.starts || before.holders != entry.holders)
    return;
  for (std::size_t shard = 0; shard < entry.stored.size(); ++shard) {
    if (before.digests[shard] != entry.digests[shard]) continue;
    entry.stored[shard] = before.stored[shard];
    entry.checksums[shard] = before.checksums[shard];
  }
}

void inheritRenumberedShards(const Entry& before, Entry& entry, const Placement& placement) {
  if (before.digests.empty() || !before.replication.blocksIgnoreTheirNumbers ||
      before.replication.submitterKeepsOriginal != entry.replication.submitterKeepsOriginal)
    return;
  const MemberIndex shardBefore(before.submitters);
  const MemberIndex rankOf(entry.submitters);
  // No rank keeps more old copies than it would get new ones, or they would pile up over failures.
  std::vector<int> room(entry.submitters.size());
  for (const std::vector<int>& holders : entry.holders) {
    for (const int holder : holders) ++room[rankOf[holder]];
  }
  const auto canStay = [&](const std::vector<int>& holders, int shard) {
    std::set<int> domains;
    if (entry.replication.submitterKeepsOriginal) domains.insert(placement.domainOf(shard));
    return holders.size() == entry.holders[shard].size() &&
           std::all_of(holders.begin(), holders.end(), [&](int holder) {
             return (before.epoch == entry.epoch || room[rankOf[holder]] > 0) &&
                    domains.insert(placement.domainOf(rankOf[holder])).second;
           });
  };
  const auto& startsBefore = before.partition.starts;
  const auto& starts = entry.partition.starts;
  for (int shard = 0; shard < entry.partition.shards(); ++shard) {
    if (!shardBefore.contains(entry.submitters[shard])) continue;
    const int old = shardBefore[entry.submitters[shard]];
    if (before.digests[old] != entry.digests[shard] ||
        startsBefore[old + 1] - startsBefore[old] != starts[shard + 1] - starts[shard] ||
        !canStay(before.holders[old], shard))
      continue;
    for (const int holder : before.holders[old]) --room[rankOf[holder]];
    entry.holders[shard] = before.holders[old];
    entry.checksums[shard] = before.checksums[old];
    entry.stored[shard] = before.stored[old];
    entry.stored[shard].shift += startsBefore[old] - starts[shard];
  }
}

void inheritWithParity(const Entry& before, Entry& entry) {
  const auto kindOf = [](const Replication& each) {
    return std::tie(each.replicas, each.failureDomain, each.submitterKeepsOriginal,
                    each.parityGroupSize);
  };
  if (before.parityEpoch == entry.epoch && before.epoch == entry.epoch &&
      before.digests == entry.digests && before.partition.starts == entry.partition.starts &&
      before.holders == entry.holders && kindOf(before.replication) == kindOf(entry.replication))
    entry = before;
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
