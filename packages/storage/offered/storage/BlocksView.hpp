// Blocks as they travel and as a medium holds them. A shard is several of these, end to end.
//
// In 64-bit words: first id, count, block size (all ones if it varies), then where each block ends
// if it varies, then the contents, padded to a whole word.
#pragma once

#include <vector>

#include "ESR_Blocks.hpp"

namespace ESR {

class BlocksView {
 public:
  explicit BlocksView(const std::byte* encoded) : encoded_(encoded) {}
  explicit BlocksView(const Blocks& blocks) : encoded_(blocks.encoded_.data()) {}

  BlockRange range() const { return {word(0), word(1)}; }
  ByteSpan block(BlockId id) const;
  ByteSpan encoding() const;
  Blocks copy(BlockRange part) const { return copy(part, part.first); }
  Blocks copy(BlockRange part, BlockId numberedFrom) const;

  static Blocks adopt(Bytes encoded) { return Blocks(std::move(encoded)); }
  static Bytes release(Blocks blocks) { return std::move(blocks.encoded_); }
  static std::vector<BlocksView> split(ByteSpan shard);

 private:
  std::uint64_t word(std::size_t index) const;
  bool varies() const;
  const std::byte* contents() const;
  std::size_t offsetOf(BlockId id) const;

  const std::byte* encoded_;
};

Bytes endToEnd(std::vector<Bytes> pieces);

// The blocks in both ranges.
BlockRange overlap(BlockRange a, BlockRange b);

}  // namespace ESR
