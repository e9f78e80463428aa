#include "storage/BlockPartition.hpp"

#include <algorithm>

#include "comm/Hash.hpp"

namespace ESR {

// A Feistel network on the next even power of two, repeated until the value is back in range.
std::uint64_t shuffled(std::uint64_t index, std::uint64_t count) {
  unsigned halfBits = 1;
  while (halfBits < 32 && (std::uint64_t{1} << (2 * halfBits)) < count) ++halfBits;
  const std::uint64_t mask = (std::uint64_t{1} << halfBits) - 1;
  do {
    std::uint64_t left = index >> halfBits;
    std::uint64_t right = index & mask;
    for (std::uint64_t round = 0; round < 4; ++round) {
      left ^= scramble(right * 4 + round) & mask;
      std::swap(left, right);
    }
    index = (left << halfBits) | right;
  } while (index >= count);
  return index;
}

BlockPartition BlockPartition::even(BlockId blocks, int shards, BlockId permutationRange) {
  BlockPartition partition{blocks, permutationRange, {}};
  const BlockId units =
      permutationRange == 0 || blocks == 0 ? blocks : (blocks - 1) / permutationRange + 1;
  const auto parts = static_cast<BlockId>(shards);
  for (BlockId shard = 0; shard <= parts; ++shard) {
    partition.starts.push_back(units / parts * shard + (units % parts * shard + parts - 1) / parts);
  }
  return partition;
}

BlockPartition BlockPartition::ofSizes(const std::vector<BlockId>& counts) {
  BlockPartition partition{0, 0, {0}};
  for (const BlockId count : counts) partition.starts.push_back(partition.blocks += count);
  return partition;
}

std::vector<BlockPartition::Piece> BlockPartition::cut(BlockRange range) const {
  std::vector<Piece> pieces;
  for (BlockId id = range.first; id < range.end();) {
    const bool permuted = permutationRange != 0;
    const BlockId unit = permuted ? shuffled(id / permutationRange, starts.back()) : id;
    const auto next = std::upper_bound(starts.begin(), starts.end(), unit);
    const int shard = static_cast<int>(next - starts.begin()) - 1;
    const BlockId end =
        std::min(range.end(), permuted ? (id / permutationRange + 1) * permutationRange : *next);
    if (!pieces.empty() && pieces.back().shard == shard) {
      pieces.back().range.count += end - id;
    } else {
      pieces.push_back({shard, {id, end - id}});
    }
    id = end;
  }
  return pieces;
}

}  // namespace ESR
