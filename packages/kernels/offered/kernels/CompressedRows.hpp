// A matrix as Tpetra stores it.
#pragma once

#include "kernels/Chunks.hpp"

namespace ESR::Kernels {

// Something else owns them. Column i belongs to row i, and those without a row are the halo's.
template <class Scalar, class Offset>
struct CompressedRows {
  int rows;
  const Offset* starts;
  const int* storedColumns;
  const Scalar* values;
  int firstColumn = 0;  // what is stored for column 0

  KOKKOS_FUNCTION int column(Offset entry) const { return storedColumns[entry] - firstColumn; }
  KOKKOS_FUNCTION bool isOwn(int column) const {
    return static_cast<unsigned>(column) < static_cast<unsigned>(rows);
  }
  KOKKOS_FUNCTION Offset length(int row) const { return starts[row + 1] - starts[row]; }
  KOKKOS_FUNCTION std::size_t entries() const { return rows > 0 ? starts[rows] - starts[0] : 0; }

  KOKKOS_FUNCTION bool needsHalo(int row) const {
    for (Offset entry = starts[row]; entry < starts[row + 1]; ++entry) {
      if (!isOwn(column(entry))) return true;
    }
    return false;
  }

  CompressedRows stripe(Chunk part) const {
    return {part.end - part.first, starts + part.first, storedColumns, values,
            firstColumn + part.first};
  }

  KOKKOS_FUNCTION Scalar at(int i, int j) const {
    Scalar sum = 0;
    for (Offset entry = starts[i]; entry < starts[i + 1]; ++entry) {
      if (column(entry) == j) sum += values[entry];
    }
    return sum;
  }
};

}  // namespace ESR::Kernels
