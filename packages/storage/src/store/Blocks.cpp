#include <algorithm>
#include <utility>

#include "comm/Wire.hpp"
#include "storage/BlocksView.hpp"
#include "storage/LentBlocks.hpp"

namespace ESR {
namespace {

using Word = std::uint64_t;
constexpr Word varyingSize = ~Word{0};
constexpr std::size_t headerWords = 3;

std::size_t padded(std::size_t bytes) {
  return (bytes + sizeof(Word) - 1) / sizeof(Word) * sizeof(Word);
}

Bytes allocate(BlockRange range, Word blockSize, std::size_t tableWords, std::size_t contents) {
  Bytes encoded((headerWords + tableWords) * sizeof(Word) + padded(contents));
  storeUnaligned(encoded.data() + encoded.size() - sizeof(Word), Word{0});
  std::byte* next = encoded.data();
  for (const Word word : {range.first, range.count, blockSize}) next = storeUnaligned(next, word);
  return encoded;
}

Bytes headOf(BlockId first, const std::vector<Word>& ends) {
  Bytes head = allocate({first, ends.size()}, varyingSize, ends.size(), 0);
  std::byte* next = head.data() + headerWords * sizeof(Word);
  for (const Word end : ends) next = storeUnaligned(next, end);
  return head;
}

// The padding cannot be lent, so an odd number of floats is copied.
LentBlocks inWholeWords(LentBlocks blocks) {
  if (blocks.size() == padded(blocks.size())) return blocks;
  Bytes whole(padded(blocks.size()));
  storeUnaligned(whole.data() + whole.size() - sizeof(Word), Word{0});
  std::copy_n(blocks.tail().data, blocks.tail().size,
              std::copy_n(blocks.head().data, blocks.head().size, whole.data()));
  return LentBlocks(BlocksView::adopt(std::move(whole)));
}

}  // namespace

Blocks::Blocks(BlockRange range, std::size_t blockSize)
    : encoded_(allocate(range, blockSize, 0, range.count * blockSize)) {}

Blocks::Blocks(BlockRange range, const std::function<std::size_t(BlockId)>& sizeOf) {
  Buffer<Word> ends(range.count);
  Word total = 0;
  for (BlockId i = 0; i < range.count; ++i) ends[i] = total += sizeOf(range.first + i);
  encoded_ = allocate(range, varyingSize, range.count, total);
  std::copy_n(reinterpret_cast<const std::byte*>(ends.data()), ends.size() * sizeof(Word),
              encoded_.data() + headerWords * sizeof(Word));
}

BlockRange Blocks::range() const {
  return BlocksView(*this).range();
}

ByteSpan Blocks::block(BlockId id) const {
  return BlocksView(*this).block(id);
}

std::byte* Blocks::data(BlockId id) {
  return encoded_.data() + (block(id).data - encoded_.data());
}

LentBlocks::LentBlocks(Blocks blocks) : head_(BlocksView::release(std::move(blocks))) {}

LentBlocks LentBlocks::ofOneSize(BlockRange range, std::size_t blockSize, const void* contents) {
  return inWholeWords({allocate(range, blockSize, 0, 0), contents, range.count * blockSize});
}

LentBlocks LentBlocks::endingAt(BlockId first, const std::vector<Word>& ends,
                                const void* contents) {
  return inWholeWords({headOf(first, ends), contents, ends.empty() ? 0 : ends.back()});
}

LentBlocks LentBlocks::owning(BlockId first, const std::vector<Word>& ends, Bytes contents) {
  LentBlocks blocks(headOf(first, ends), nullptr, 0);
  blocks.kept_ = std::move(contents);
  blocks.kept_.resize(padded(blocks.kept_.size()), std::byte{0});
  return blocks;
}

Bytes LentBlocks::joined() && {
  const ByteSpan contents = tail();
  if (contents.size == 0) return std::move(head_);
  Bytes whole(size());
  std::copy_n(contents.data, contents.size, std::copy(head_.begin(), head_.end(), whole.begin()));
  return whole;
}

Word BlocksView::word(std::size_t index) const {
  return loadUnaligned<Word>(encoded_ + index * sizeof(Word));
}

bool BlocksView::varies() const {
  return word(2) == varyingSize;
}

const std::byte* BlocksView::contents() const {
  return encoded_ + (headerWords + (varies() ? range().count : 0)) * sizeof(Word);
}

std::size_t BlocksView::offsetOf(BlockId id) const {
  const BlockId index = id - range().first;
  if (!varies()) return index * word(2);
  return index == 0 ? 0 : word(headerWords + index - 1);
}

ByteSpan BlocksView::block(BlockId id) const {
  // An empty range still has a place where its contents begin.
  if (id == range().end()) return {contents() + offsetOf(id), 0};
  if (id < range().first || id > range().end()) {
    throw std::out_of_range("ESR: block " + std::to_string(id) + " is not among these blocks");
  }
  return {contents() + offsetOf(id), offsetOf(id + 1) - offsetOf(id)};
}

ByteSpan BlocksView::encoding() const {
  return {encoded_, (contents() - encoded_) + padded(offsetOf(range().end()))};
}

Blocks BlocksView::copy(BlockRange part, BlockId numberedFrom) const {
  const Word begin = offsetOf(part.first);
  const Word size = offsetOf(part.end()) - begin;
  const std::size_t tableWords = varies() ? part.count : 0;
  Bytes encoded = allocate({numberedFrom, part.count}, word(2), tableWords, size);
  std::byte* next = encoded.data() + headerWords * sizeof(Word);
  const std::size_t firstEnd = headerWords + part.first - range().first;
  for (std::size_t i = 0; i < tableWords; ++i)
    next = storeUnaligned<Word>(next, word(firstEnd + i) - begin);
  std::copy_n(contents() + begin, size, next);
  return adopt(std::move(encoded));
}

std::vector<BlocksView> BlocksView::split(ByteSpan shard) {
  std::vector<BlocksView> views;
  for (std::size_t offset = 0; offset < shard.size; offset += views.back().encoding().size) {
    views.emplace_back(shard.data + offset);
  }
  return views;
}

Bytes endToEnd(std::vector<Bytes> pieces) {
  if (pieces.size() == 1) return std::move(pieces.front());
  std::size_t size = 0;
  for (const Bytes& piece : pieces) size += piece.size();
  Bytes whole(size);
  auto next = whole.begin();
  for (const Bytes& piece : pieces) next = std::copy(piece.begin(), piece.end(), next);
  return whole;
}

BlockRange overlap(BlockRange a, BlockRange b) {
  const BlockId first = std::max(a.first, b.first);
  const BlockId end = std::min(a.end(), b.end());
  return {first, end > first ? end - first : 0};
}

}  // namespace ESR
