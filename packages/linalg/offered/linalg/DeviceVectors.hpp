// The names of HostVectors.hpp, for a build whose sweeps run on a device. See Columns.hpp.
#pragma once

#include <memory>

#include "ESR_Bytes.hpp"
#include "kernels/Stripes.hpp"
#include "kernels/device/Basis.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

using DeviceSpace = Map::execution_space;
static_assert(std::is_same_v<Map::device_type::memory_space, DeviceSpace::memory_space>,
              "ESR needs a Tpetra that keeps its data in the device's own memory, not in UVM");

// A host loop may be what brings its vectors from the device.
using HostSpace = Kernels::CallingThread;
using Columns = Kernels::Device::Columns<Scalar, DeviceSpace>;
using Piece = Kernels::Device::Piece<Scalar, DeviceSpace>;
using Sweeps = Kernels::Device::ColumnSweeps<Scalar, DeviceSpace>;
using Kernels::Device::columnOf;
using Kernels::Device::widthOf;

class OwnedColumns {
 public:
  OwnedColumns(std::size_t rows, int width)
      : OwnedColumns(std::make_shared<Buffer<Scalar>>(rows * width), rows, width) {}
  static OwnedColumns toBeSaved(std::size_t rows, int width) {
    using Pinned = Kokkos::View<Scalar*, Kernels::Device::PinnedSpace<DeviceSpace>>;
    const auto unset = Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("ESR::saved"));
    return {std::make_shared<Pinned>(unset, rows * width), rows, width};
  }

  const Columns& operator*() const { return view_; }
  Scalar& operator()(int row, int column) const { return view_(row, column); }

 private:
  struct Sides {
    std::shared_ptr<void> host;
    Kernels::Device::Mirrored<Scalar, DeviceSpace> array;
  };

  template <class Memory>
  OwnedColumns(const std::shared_ptr<Memory>& host, std::size_t rows, int width)
      : sides_(new Sides{host, {host->data(), rows * width}}),
        view_(host->data(), rows, width, &sides_->array) {}

  std::unique_ptr<Sides> sides_;
  Columns view_;
};

inline Columns partOf(const Columns& all, std::size_t offset, std::size_t rows, int width) {
  return all.part(offset, rows, width);
}

inline Columns onHost(const Columns& vectors) {
  return vectors.onHost();
}
inline void beginCopyToHost(const Columns& vectors) {
  vectors.beginCopyToHost();
}

// On the side where the rows are.
inline void copyRows(const Columns& from, const Columns& to, int rows) {
  if (from.isOnDevice() && to.isMirrored()) {
    Sweeps(rows, widthOf(from)).fuse("ESR::copy", 0, [&](Piece piece, double* /*sums*/) {
      piece.forEachRow(Kernels::Copy<Scalar>{piece.read(from), piece.write(to)});
    });
    return;
  }
  for (int c = 0; c < widthOf(from); ++c)
    std::copy_n(columnOf(onHost(from), c), rows, columnOf(to, c));
}

}  // namespace ESR::ESR_INSTANCE
