// Which shard a block belongs to. There is a shard for each rank that took part in the submit, and
// all of a shard's blocks are stored together (Hübner et al., "ReStore", sections IV-A and IV-B).
#pragma once

#include <vector>

#include "ESR_Blocks.hpp"

namespace ESR {

struct BlockPartition {
  struct Piece {
    int shard;
    BlockRange range;
  };

  // Even shares of the blocks, after shuffling runs of `permutationRange` if that is not 0.
  static BlockPartition even(BlockId blocks, int shards, BlockId permutationRange);
  // Shard i has the next counts[i] blocks.
  static BlockPartition ofSizes(const std::vector<BlockId>& counts);

  int shards() const { return static_cast<int>(starts.size()) - 1; }
  bool isEmpty(int shard) const { return starts[shard] == starts[shard + 1]; }
  // `range` cut where the shard changes, in rising order.
  std::vector<Piece> cut(BlockRange range) const;

  BlockId blocks = 0;
  BlockId permutationRange = 0;
  std::vector<BlockId> starts;  // of each shard, in shuffled runs or else in blocks

  auto fields() { return std::tie(blocks, permutationRange, starts); }
};

// A fixed pseudo-random permutation of [0, count) that needs no table.
std::uint64_t shuffled(std::uint64_t index, std::uint64_t count);

}  // namespace ESR
