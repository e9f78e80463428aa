// Blocks of varying size whose contents follow from their id and a version.
#pragma once

#include "ESR_Store.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {

inline std::size_t sizeOfBlock(BlockId id) {
  return id % 11;
}

inline std::byte byteOf(BlockId id, std::size_t index, int version) {
  return static_cast<std::byte>(id * 7 + index + static_cast<std::size_t>(version) * 101);
}

inline Blocks filled(Blocks blocks, int version) {
  for (BlockId id = blocks.range().first; id < blocks.range().end(); ++id) {
    for (std::size_t i = 0; i < blocks.block(id).size; ++i)
      blocks.data(id)[i] = byteOf(id, i, version);
  }
  return blocks;
}

// This rank's even share of `total` blocks.
inline std::vector<Blocks> shareOf(const Job& job, BlockId total, int version) {
  const BlockId first = total * job.rank() / job.size();
  return {
      filled(Blocks({first, total * (job.rank() + 1) / job.size() - first}, sizeOfBlock), version)};
}

inline void expectContents(const std::vector<Blocks>& loaded, const std::vector<BlockRange>& asked,
                           int version,
                           const std::function<std::size_t(BlockId)>& sizeOf = sizeOfBlock) {
  std::vector<BlockId> expectedIds;
  for (const BlockRange& range : asked) {
    for (BlockId id = range.first; id < range.end(); ++id) expectedIds.push_back(id);
  }
  std::vector<BlockId> ids;
  for (const Blocks& some : loaded) {
    for (BlockId id = some.range().first; id < some.range().end(); ++id) {
      ids.push_back(id);
      const ByteSpan block = some.block(id);
      ASSERT_EQ(block.size, sizeOf(id));
      for (std::size_t i = 0; i < block.size; ++i) ASSERT_EQ(block.data[i], byteOf(id, i, version));
    }
  }
  EXPECT_EQ(ids, expectedIds);
}

inline void expectWhole(Store& store, const std::string& name, BlockId total, int version) {
  expectContents(store.load(name, {{0, total}}), {{0, total}}, version);
}

}  // namespace ESR::Test
