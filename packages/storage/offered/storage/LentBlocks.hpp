// Blocks whose contents stay where they are, so that a large array is sent without being packed.
#pragma once

#include <functional>
#include <vector>

#include "ESR_Store.hpp"

namespace ESR {

class LentBlocks {
 public:
  // Lends nothing.
  explicit LentBlocks(Blocks blocks);
  // The contents must not change or go while this lives. They are copied unless they fill words.
  static LentBlocks ofOneSize(BlockRange range, std::size_t blockSize, const void* contents);
  // `ends` has the bytes up to the end of each block.
  static LentBlocks endingAt(BlockId first, const std::vector<std::uint64_t>& ends,
                             const void* contents);
  // The same with contents that it keeps.
  static LentBlocks owning(BlockId first, const std::vector<std::uint64_t>& ends, Bytes contents);

  // End to end, these are the encoding that BlocksView reads.
  ByteSpan head() const { return spanOf(head_); }
  ByteSpan tail() const { return kept_.empty() ? lent_ : spanOf(kept_); }
  std::size_t size() const { return head().size + tail().size; }
  Bytes joined() &&;

 private:
  LentBlocks(Bytes head, const void* contents, std::size_t size)
      : head_(std::move(head)), lent_{static_cast<const std::byte*>(contents), size} {}

  Bytes head_;
  ByteSpan lent_;
  Bytes kept_;
};

// Store::stageChanges() for such blocks. Returns the bytes that this rank had to give. Where parity
// covers a submitter's original, the store keeps `lend` and calls it in any later load of the
// entry.
std::size_t stageLentChanges(Store& store, const std::string& name, BlockId count,
                             std::uint64_t digest,
                             const std::function<LentBlocks(BlockId first)>& lend,
                             const Replication& replication);

}  // namespace ESR
