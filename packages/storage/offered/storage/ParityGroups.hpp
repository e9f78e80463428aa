// Which shards share their parity. A group's seats are in different failure domains.
#pragma once

#include "storage/Placement.hpp"

namespace ESR {

constexpr int mostSeatsInGroup = 255;  // The code works on bytes.

struct ParitySeat {
  int rank;
  int shard;  // -1 if it only holds checks
};
using ParityGroup = std::vector<ParitySeat>;

// `rankOfShard` is -1 for a shard that is nowhere. The groups are as even as they can be, and have
// more seats than `checks`, which must be fewer than the domains.
std::vector<ParityGroup> formParityGroups(const Placement& placement,
                                          const std::vector<int>& rankOfShard, int groupSize,
                                          int checks);

}  // namespace ESR
