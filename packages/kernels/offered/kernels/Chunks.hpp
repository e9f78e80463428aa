// Vectors as the kernels see them, and the loop that the kernels share.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <utility>
#include <vector>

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

// A reduction over an array, in the form that Kokkos asks for.
template <class Scalar, class Work>
struct ArraySum {
  using value_type = Scalar[];  // NOLINT(modernize-avoid-c-arrays)
  std::size_t value_count;      // NOLINT(readability-identifier-naming)
  Work work;
  void operator()(std::size_t chunk, Scalar* sums) const { work(chunk, sums); }
};

// Calls body(chunk, column, sums) for each chunk and column. The body adds to the column's `count`
// sums, whose totals are added to `sums`, column after column.
template <class Space, class Scalar, class Body>
void forEachChunk(const char* label, const std::vector<Chunk>& chunks, int width, Scalar* sums,
                  int count, const Body& body) {
  static_assert(Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible,
                "the kernels' vectors are in host memory");
  const auto work = [&](std::size_t chunk, Scalar* partial) {
    for (int c = 0; c < width; ++c)
      withWidestVectors([&] { body(chunks[chunk], c, partial + c * count); });
  };
  const Kokkos::RangePolicy<Space> range(0, chunks.size());
  std::vector<Scalar> totals(static_cast<std::size_t>(width) * count);
  if (totals.empty()) {
    Kokkos::parallel_for(label, range, [&](std::size_t chunk) { work(chunk, nullptr); });
  } else {
    Kokkos::parallel_reduce(label, range, ArraySum<Scalar, decltype(work)>{totals.size(), work},
                            Kokkos::View<Scalar*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(
                                totals.data(), totals.size()));
  }
  Space().fence();
  for (const Scalar total : totals) *sums++ += total;
}

}  // namespace ESR::Kernels
