#pragma once

#include "linalg/Compatibility.hpp"

namespace ESR::ESR_INSTANCE {

// A map's global rows, without a copy and without a call into Tpetra for each. The map must outlive
// this.
class GlobalIds {
 public:
  explicit GlobalIds(const Map& map)
      : size_(localRows(map)),
        first_(map.getMinGlobalIndex()),
        // A contiguous map would build the list when asked for it, and keep it.
        listed_(map.isContiguous() ? nullptr : map.getMyGlobalIndices().data()) {}

  int size() const { return size_; }
  GlobalOrdinal operator[](int row) const {
    return listed_ != nullptr ? listed_[row] : first_ + row;
  }

  bool beginWith(const GlobalIds& other) const {
    if (size_ < other.size_) return false;
    for (int row = 0; row < other.size_; ++row) {
      if ((*this)[row] != other[row]) return false;
    }
    return true;
  }

  // Null if they rise by one throughout.
  const GlobalOrdinal* withGaps() const {
    for (int row = 1; listed_ != nullptr && row < size_; ++row) {
      if (listed_[row] != listed_[row - 1] + 1) return listed_;
    }
    return nullptr;
  }

 private:
  int size_;
  GlobalOrdinal first_;
  const GlobalOrdinal* listed_;
};

}  // namespace ESR::ESR_INSTANCE
