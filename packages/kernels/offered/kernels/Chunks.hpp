// Vectors as the kernels see them.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/Arithmetic.hpp"
#include "kernels/Instructions.hpp"

namespace ESR::Kernels {

template <class Scalar>
using ColumnsOf =
    Kokkos::View<Scalar**, Kokkos::LayoutLeft, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

template <class Scalar>
int widthOf(const ColumnsOf<Scalar>& vectors) {
  return static_cast<int>(vectors.extent(1));
}

template <class Scalar>
Scalar* columnOf(const ColumnsOf<Scalar>& vectors, int column) {
  return vectors.data() + vectors.extent(0) * column;
}

// So few consecutive rows that their share of a matrix or of some vectors stays in the cache.
struct Chunk {
  int first;
  int end;
};

// Multiples of every size of SmallBlocks, and of the widest vectors. A pass over a whole basis
// needs the short one. A product reads few arrays, and longer runs of them are prefetched better.
constexpr int sweepChunkLength = 960;
constexpr int productChunkLength = 1920;

inline std::vector<Chunk> chunksOf(int rows, int length) {
  std::vector<Chunk> chunks;
  for (int first = 0; first < rows; first = chunks.back().end)
    chunks.push_back({first, first + std::min(length, rows - first)});
  return chunks;
}

// What gathers some rows of a column, `stride` apart, from entry(row, column).
template <class Entry>
auto rowByRow(const Entry& entry) {
  return [entry](const int* rows, std::size_t count, int column, auto* values, int stride) {
    for (std::size_t i = 0; i < count; ++i) values[i * stride] = entry(rows[i], column);
  };
}

}  // namespace ESR::Kernels
