// Vectors in a mirrored array. To host code they look as Kernels::ColumnsOf do, and since that
// cannot say whether it only reads, each of its accesses counts as a write.
#pragma once

#include <stdexcept>

#include "kernels/device/Mirrored.hpp"

namespace ESR::Kernels::Device {

template <class Scalar, class Space>
class Columns {
 public:
  Columns() = default;
  // Without an array they are on the host alone.
  Columns(Scalar* onHost, std::size_t rows, std::size_t width,
          Mirrored<Scalar, Space>* array = nullptr)
      : host_(onHost), rows_(rows), width_(width), array_(array) {}

  std::size_t extent(int dimension) const { return dimension == 0 ? rows_ : width_; }
  std::size_t size() const { return rows_ * width_; }
  bool operator==(const Columns& other) const {
    return host_ == other.host_ && rows_ == other.rows_ && width_ == other.width_;
  }
  bool operator!=(const Columns& other) const { return !(*this == other); }

  // Other columns in the same memory, from so many entries on.
  Columns part(std::size_t offset, std::size_t rows, std::size_t width) const {
    return {host_ + offset, rows, width, array_};
  }

  Scalar* data() const {
    if (array_ != nullptr) array_->prepareHost(Access::Write);
    return host_;
  }
  Scalar& operator()(std::size_t row, std::size_t column) const {
    return data()[column * rows_ + row];
  }

  // For reading, until the device next writes. That side stays current.
  Columns onHost() const {
    if (array_ != nullptr) array_->prepareHost(Access::Read);
    return {host_, rows_, width_};
  }
  void beginCopyToHost() const {
    if (array_ != nullptr) array_->beginCopyToHost();
  }

  Scalar* onDevice(Access access, int column = 0) const {
    if (size() == 0) return nullptr;
    if (array_ == nullptr) throw std::logic_error("these vectors have no side on the device");
    return array_->onDevice(access) + (host_ - array_->hostAddress()) + column * rows_;
  }

  // None of these moves anything.
  Scalar* hostAddress() const { return host_; }
  bool isMirrored() const { return array_ != nullptr; }
  bool isOnDevice() const { return array_ != nullptr && array_->isOnDevice(); }

 private:
  Scalar* host_ = nullptr;
  std::size_t rows_ = 0;
  std::size_t width_ = 0;
  Mirrored<Scalar, Space>* array_ = nullptr;
};

template <class Scalar, class Space>
int widthOf(const Columns<Scalar, Space>& vectors) {
  return static_cast<int>(vectors.extent(1));
}

// On the host.
template <class Scalar, class Space>
Scalar* columnOf(const Columns<Scalar, Space>& vectors, int column) {
  return vectors.data() + vectors.extent(0) * column;
}

}  // namespace ESR::Kernels::Device
