// Who holds which shard of an entry. Every rank has the same catalog, and changes it by the same
// rules without messages.
#pragma once

#include <string>
#include <vector>

#include "ESR_Store.hpp"
#include "Homes.hpp"
#include "Placement.hpp"

namespace ESR {

struct Entry {
  std::string name;
  unsigned long long version = 0;
  Replication replication;
  Homes homes;
  std::vector<int> submitters;            // launch ranks, by shard
  std::vector<std::vector<int>> holders;  // launch ranks, by shard
};

template <class Archive>
void transfer(Archive& archive, Entry& entry) {
  archive(entry.name, entry.version, entry.replication, entry.homes, entry.submitters,
          entry.holders);
}

// Fills in the submitters and holders of a new entry.
void place(Entry& entry, const std::vector<int>& members, const Placement& placement);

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
