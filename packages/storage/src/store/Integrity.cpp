#include "Integrity.hpp"

#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "storage/BlocksView.hpp"

namespace ESR {
namespace {

// The size that the first piece of `rest` claims, or 0 if it cannot be that of a piece in there.
std::size_t sizeOfFirstPiece(ByteSpan rest) {
  constexpr std::size_t word = sizeof(std::uint64_t);
  constexpr std::size_t header = 3 * word;
  if (rest.size < header) return 0;
  const BlocksView piece(rest.data);
  const bool hasTable = loadUnaligned<std::uint64_t>(rest.data + 2 * word) == ~std::uint64_t{0};
  if (hasTable && piece.range().count > (rest.size - header) / word) return 0;
  const std::size_t size = piece.encoding().size;
  return size >= header && size <= rest.size ? size : 0;
}

}  // namespace

void addChecksums(MPI_Comm comm, std::vector<std::uint64_t> hashes, Entry& entry) {
  checkMpi(MPI_Allreduce(MPI_IN_PLACE, hashes.data(), static_cast<int>(hashes.size()), MPI_UINT64_T,
                         MPI_SUM, comm));
  for (std::size_t shard = 0; shard < hashes.size(); ++shard)
    entry.checksums[shard] += hashes[shard];
}

bool isSound(const Entry& entry, int shard, ByteSpan copy) {
  std::uint64_t sum = 0;
  while (copy.size > 0) {
    const std::size_t size = sizeOfFirstPiece(copy);
    if (size == 0) return false;
    sum += hashOf({copy.data, size});
    copy = {copy.data + size, copy.size - size};
  }
  return sum == entry.checksums[shard];
}

bool strikeCorrupted(MPI_Comm comm, const std::vector<ShardCopy>& found, Entry& entry) {
  if (!onAnyRank(comm, !found.empty())) return false;
  std::vector<std::size_t> firstCopyOf{0};
  for (const std::vector<int>& holders : entry.holders)
    firstCopyOf.push_back(firstCopyOf.back() + holders.size());
  std::vector<double> finders(firstCopyOf.back());
  for (const ShardCopy& copy : found)
    finders.at(firstCopyOf[copy.shard] + indexOf(entry.holders[copy.shard], copy.holder)) = 1;
  sumOverRanks(comm, finders);

  for (int shard = 0; shard < entry.partition.shards(); ++shard) {
    std::vector<int> sound;
    std::size_t copy = firstCopyOf[shard];
    for (const int holder : entry.holders[shard]) {
      if (finders[copy++] == 0) {
        sound.push_back(holder);
        continue;
      }
      ++entry.corrupted[shard];
      if (rankIn(comm) != 0) continue;
      std::fprintf(stderr,
                   "ESR: warning: rank %d's copy of some blocks of \"%s\" is corrupted, and counts "
                   "as lost\n",
                   holder, entry.name.c_str());
    }
    entry.holders[shard] = std::move(sound);
  }
  return true;
}

}  // namespace ESR
