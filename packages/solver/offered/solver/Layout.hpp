// Which rank owns which rows, and who takes over those of the dead.
//
// A row's *position* is its local index plus the rows of all lower ranks. Positions are dense
// whatever the row map is, and they number the blocks in the store.
#pragma once

#include <algorithm>
#include <vector>

#include "ESR_Blocks.hpp"
#include "ESR_Job.hpp"
#include "comm/Roster.hpp"

namespace ESR {

struct Layout {
  std::vector<int> owners;      // launch ranks
  std::vector<BlockId> starts;  // the first position of each, and then the number of rows

  int ranks() const { return static_cast<int>(owners.size()); }
  BlockRange rowsOf(int rank) const { return {starts[rank], starts[rank + 1] - starts[rank]}; }
  int rankAt(BlockId position) const {
    return static_cast<int>(std::upper_bound(starts.begin(), starts.end(), position) -
                            starts.begin() - 1);
  }
  bool operator==(const Layout& other) const {
    return owners == other.owners && starts == other.starts;
  }
  auto fields() { return std::tie(owners, starts); }
};

// The ranks of `layout` that are no longer among the job's members.
inline std::vector<int> deadOwners(const Layout& layout, const Job& job) {
  const MemberIndex living(job.members());
  std::vector<int> dead;
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    if (!living.contains(layout.owners[rank])) dead.push_back(rank);
  }
  return dead;
}

inline std::vector<BlockRange> lostPositions(const Layout& layout, const Job& job) {
  std::vector<BlockRange> lost;
  for (const int rank : deadOwners(layout, job)) lost.push_back(layout.rowsOf(rank));
  return lost;
}

// Lost rows, and the rank of the new communicator that appends them to its own.
struct Grant {
  BlockRange positions;
  int adopter = 0;
};

// The grants of all ranks, by rising position.
using Adoption = std::vector<Grant>;

inline std::vector<BlockRange> grantedTo(int rank, const Adoption& adoption) {
  std::vector<BlockRange> ranges;
  for (const Grant& grant : adoption) {
    if (grant.adopter == rank) ranges.push_back(grant.positions);
  }
  return ranges;
}

}  // namespace ESR
