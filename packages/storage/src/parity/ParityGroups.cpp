#include "storage/ParityGroups.hpp"

#include <algorithm>

namespace ESR {

// The shards are dealt out domain by domain, to at least as many groups as any domain has shards.
std::vector<ParityGroup> formParityGroups(const Placement& placement,
                                          const std::vector<int>& rankOfShard, int groupSize,
                                          int checks) {
  std::vector<std::vector<int>> shardsOfDomain(placement.domains());
  std::size_t shards = 0;
  std::size_t count = 0;
  for (std::size_t shard = 0; shard < rankOfShard.size(); ++shard) {
    if (rankOfShard[shard] < 0) continue;
    std::vector<int>& together = shardsOfDomain[placement.domainOf(rankOfShard[shard])];
    together.push_back(static_cast<int>(shard));
    count = std::max(count, together.size());
    ++shards;
  }
  const std::size_t size = std::max(groupSize, checks + 1);
  std::vector<ParityGroup> groups(std::max(count, (shards + size - 1) / size));
  std::size_t dealt = 0;
  for (const std::vector<int>& together : shardsOfDomain) {
    for (const int shard : together)
      groups[dealt++ % groups.size()].push_back({rankOfShard[shard], shard});
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (static_cast<int>(groups[i].size()) > checks) continue;
    std::vector<int> ranks;
    for (const ParitySeat& seat : groups[i]) ranks.push_back(seat.rank);
    placement.extend(ranks, checks + 1, i);
    while (groups[i].size() < ranks.size()) groups[i].push_back({ranks[groups[i].size()], -1});
  }
  return groups;
}

}  // namespace ESR
