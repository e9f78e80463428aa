// The memory of a basis. Vectors are allocated as they are reached, since most solves end long
// before a cycle does. Small ones come several at a time, to fill huge pages.
#pragma once

#include <deque>

#include "linalg/Columns.hpp"

namespace ESR::ESR_INSTANCE {

class BasisVectors {
 public:
  // releaseTail() frees those from `firstOfTail` on.
  BasisVectors(int rows, int width, int most, int firstOfTail = 0)
      : rows_(rows), width_(width), most_(most), firstOfTail_(firstOfTail) {}

  const std::vector<Columns>& reached() const { return views_; }
  int size() const { return static_cast<int>(views_.size()); }
  const Columns& operator[](int index) const { return views_[index]; }

  Columns reach(int index) {
    // A block goes to and from a device as a whole.
    constexpr std::size_t valuesInABlock = hasDeviceMemory ? 0 : std::size_t{1} << 23U;
    const std::size_t values = static_cast<std::size_t>(rows_) * width_;
    while (size() <= index) {
      // The first is needed while the set-up still has its buffers.
      const int end = size() == 0 ? 1 : size() < firstOfTail_ ? firstOfTail_ : most_;
      const std::size_t count = std::clamp<std::size_t>(valuesInABlock / (values + 1), 1,
                                                        std::clamp(end - size(), 1, 32));
      const Columns block = *blocks_.emplace_back(Block{size(), {values * count, 1}}).memory;
      for (std::size_t i = 0; i < count; ++i)
        views_.push_back(partOf(block, i * values, rows_, width_));
    }
    return views_[index];
  }

  void releaseTail() { releaseFrom(firstOfTail_); }
  void release() { releaseFrom(0); }

 private:
  struct Block {
    int first;
    OwnedColumns memory;
  };

  void releaseFrom(int index) {
    views_.resize(std::min(index, size()));
    while (!blocks_.empty() && blocks_.back().first >= index) blocks_.pop_back();
  }

  int rows_;
  int width_;
  int most_;
  int firstOfTail_;
  std::deque<Block> blocks_;
  std::vector<Columns> views_;
};

}  // namespace ESR::ESR_INSTANCE
