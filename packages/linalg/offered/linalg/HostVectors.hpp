// The vectors of a build whose Tpetra keeps its data on the host. See Columns.hpp.
#pragma once

#include "ESR_Bytes.hpp"
#include "kernels/Basis.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

static_assert(Kokkos::SpaceAccessibility<Map::execution_space, Kokkos::HostSpace>::accessible,
              "this ESR was configured for a Tpetra whose default node is the host");

using HostSpace = Kokkos::DefaultHostExecutionSpace;
using Columns = Kernels::ColumnsOf<Scalar>;
using Piece = Kernels::Piece<Scalar>;
using Sweeps = Kernels::Sweeps<Scalar, HostSpace>;
using Kernels::columnOf;
using Kernels::widthOf;

// Columns that own their memory, which starts uninitialised.
class OwnedColumns {
 public:
  OwnedColumns(std::size_t rows, int width)
      : memory_(rows * width), view_(memory_.data(), rows, width) {}
  // For those that generations are taken from.
  static OwnedColumns toBeSaved(std::size_t rows, int width) { return {rows, width}; }
  OwnedColumns(const OwnedColumns&) = delete;
  OwnedColumns& operator=(const OwnedColumns&) = delete;
  OwnedColumns(OwnedColumns&&) noexcept = default;
  OwnedColumns& operator=(OwnedColumns&&) noexcept = default;
  ~OwnedColumns() = default;

  const Columns& operator*() const { return view_; }
  Scalar& operator()(int row, int column) const { return view_(row, column); }

 private:
  Buffer<Scalar> memory_;
  Columns view_;
};

// Other columns in the same memory, from so many entries on.
inline Columns partOf(const Columns& all, std::size_t offset, std::size_t rows, int width) {
  return Columns(all.data() + offset, rows, width);
}

// For host code that only reads them.
inline Columns onHost(const Columns& vectors) {
  return vectors;
}
inline void beginCopyToHost(const Columns& /*vectors*/) {}

inline void copyRows(const Columns& from, const Columns& to, int rows) {
  Kernels::forEachStripe<HostSpace>("ESR::copy", rows, [&](Kernels::Chunk stripe) {
    for (int c = 0; c < widthOf(from); ++c) {
      std::copy(columnOf(from, c) + stripe.first, columnOf(from, c) + stripe.end,
                columnOf(to, c) + stripe.first);
    }
  });
}

}  // namespace ESR::ESR_INSTANCE
