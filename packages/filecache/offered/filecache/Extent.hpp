#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ESR::Cache {

// Bytes of a file.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  std::uint64_t end() const { return offset + size; }
};

using Extents = std::vector<Extent>;

inline std::uint64_t bytesIn(const Extents& extents) {
  std::uint64_t bytes = 0;
  for (const Extent& extent : extents) bytes += extent.size;
  return bytes;
}

inline std::uint64_t furthestEndOf(const Extents& extents) {
  std::uint64_t end = 0;
  for (const Extent& extent : extents) end = std::max(end, extent.end());
  return end;
}

// Calls `use` for each part between two multiples of `step`.
template <class Use>
void cutAt(std::uint64_t step, Extent extent, const Use& use) {
  for (std::uint64_t offset = extent.offset; offset < extent.end();) {
    const Extent part{offset, std::min(extent.end() - offset, step - offset % step)};
    use(part);
    offset = part.end();
  }
}

}  // namespace ESR::Cache
