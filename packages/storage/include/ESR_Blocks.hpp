#pragma once

#include <cstdint>
#include <functional>

#include "ESR_Bytes.hpp"

namespace ESR {

using BlockId = std::uint64_t;

/// The blocks numbered first, first + 1, ..., end() - 1.
struct BlockRange {
  BlockId first = 0;
  BlockId count = 0;
  BlockId end() const { return first + count; }
};

/// Consecutively numbered blocks of bytes, which lie one after the other.
///
/// The constructors leave the contents for the caller to write. The first block is aligned for any
/// type of up to 8 bytes.
class Blocks {
 public:
  /// Blocks of one size.
  Blocks(BlockRange range, std::size_t blockSize);
  /// Blocks of varying size.
  Blocks(BlockRange range, const std::function<std::size_t(BlockId)>& sizeOf);

  BlockRange range() const;
  ByteSpan block(BlockId id) const;
  std::byte* data(BlockId id);

 private:
  friend class BlocksView;
  explicit Blocks(Bytes encoded) : encoded_(std::move(encoded)) {}
  Bytes encoded_;
};

}  // namespace ESR
