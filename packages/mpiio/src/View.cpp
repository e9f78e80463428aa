#include "View.hpp"

#include <cstring>

#include "filecache/CacheError.hpp"

namespace ESR::Cache {
namespace {

// Beyond any file system's limit, and far from an overflow.
constexpr std::int64_t furthestByte = std::int64_t{1} << 62U;

}  // namespace

View::View(MPI_Offset displacement, MPI_Datatype element, MPI_Datatype tile,
           const char* representation)
    : displacement_(displacement) {
  MPI_Count size = 0;
  MPI_Type_size_x(element, &size);
  elementSize_ = std::max<MPI_Count>(size, 1);
  if (strcasecmp(representation, "native") == 0) tile_ = layoutOf(tile);
  if (tile_ && tile_->size > 0 && tile_->extent <= 0) tile_.reset();
  if (!tile_) return;
  std::int64_t position = 0;
  for (const Layout::Run& run : tile_->runs) {
    positionOfRun_.push_back(position);
    position += run.size;
  }
}

Extents View::extentsOf(std::int64_t position, std::int64_t bytes) const {
  const Layout& tile = *tile_;
  if (bytes == 0 || tile.size == 0) return {};
  if (position > furthestByte - bytes || displacement_ > furthestByte ||
      (position + bytes) / tile.size > (furthestByte - displacement_) / tile.extent)
    throw CacheError(MPI_ERR_ARG);
  Extents extents;
  const auto add = [&](std::int64_t offset, std::uint64_t size) {
    if (offset < 0) throw CacheError(MPI_ERR_ARG);
    if (!extents.empty() && extents.back().end() == static_cast<std::uint64_t>(offset)) {
      extents.back().size += size;
    } else {
      extents.push_back({static_cast<std::uint64_t>(offset), size});
    }
  };
  if (tile.isDense()) {
    add(displacement_ + tile.runs[0].offset + position, bytes);
    return extents;
  }
  std::int64_t origin = displacement_ + position / tile.size * tile.extent;
  std::size_t run =
      std::upper_bound(positionOfRun_.begin(), positionOfRun_.end(), position % tile.size) -
      positionOfRun_.begin() - 1;
  for (std::int64_t skipped = position % tile.size - positionOfRun_[run]; bytes > 0; skipped = 0) {
    const std::int64_t size = std::min(bytes, tile.runs[run].size - skipped);
    add(origin + tile.runs[run].offset + skipped, size);
    bytes -= size;
    run = (run + 1) % tile.runs.size();
    if (run == 0) origin += tile.extent;
  }
  return extents;
}

std::int64_t View::positionAtEnd(std::int64_t fileSize) const {
  const Layout& tile = *tile_;
  if (tile.size == 0) return 0;
  const std::int64_t room = fileSize - displacement_;
  const std::int64_t reach = tile.runs.back().offset + tile.runs.back().size;
  const std::int64_t wholeTiles = room < reach ? 0 : (room - reach) / tile.extent + 1;
  std::int64_t position = wholeTiles * tile.size;
  for (const Layout::Run& run : tile.runs)
    position += std::clamp<std::int64_t>(room - wholeTiles * tile.extent - run.offset, 0, run.size);
  return position;
}

}  // namespace ESR::Cache
