// Tells whether a copy is still what was submitted, and strikes those that are not from the
// catalog.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "Catalog.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR {

inline std::uint64_t hashOf(ByteSpan bytes) {
  return PoolFormat::checksumOf({bytes});
}

// Collective. Adds the hashes of the pieces that this rank submits, by shard, to the entry's
// checksums. A shard's checksum is a sum because its pieces may come from several ranks.
void addChecksums(MPI_Comm comm, std::vector<std::uint64_t> hashes, Entry& entry);

// Reads no byte outside `copy`, whatever has happened to it.
bool isSound(const Entry& entry, int shard, ByteSpan copy);

struct ShardCopy {
  int shard;
  int holder;  // a launch rank
};

// Collective. The copies that any rank has found corrupted count as lost from now on, and one rank
// warns of them. Returns whether there were any.
bool strikeCorrupted(MPI_Comm comm, const std::vector<ShardCopy>& found, Entry& entry);

}  // namespace ESR
