// A set of the bytes of one page.
#pragma once

#include <array>

#include "filecache/Extent.hpp"

namespace ESR::Cache {

template <std::uint64_t Size>
class ByteSet {
 public:
  void clear() { words_.fill(0); }

  void add(Extent extent) {
    cutAt(bits, extent, [&](Extent part) {
      words_[part.offset / bits] |= (all >> (bits - part.size)) << (part.offset % bits);
    });
  }

  // Of the bytes that are in the set, or of those that are not.
  template <class Visit>
  void forEachRun(bool members, const Visit& visit) const {
    for (std::uint64_t start = next(0, members); start < Size;) {
      const std::uint64_t end = next(start, !members);
      visit(Extent{start, end - start});
      start = next(end, members);
    }
  }

 private:
  static constexpr std::uint64_t bits = 64;
  static constexpr std::uint64_t all = ~std::uint64_t{0};

  std::uint64_t next(std::uint64_t from, bool member) const {
    for (; from < Size; from += bits - from % bits) {
      const std::uint64_t rest = (words_[from / bits] ^ (member ? 0 : all)) >> (from % bits);
      if (rest != 0) return from + __builtin_ctzll(rest);
    }
    return Size;
  }

  std::array<std::uint64_t, Size / bits> words_;
};

}  // namespace ESR::Cache
