// Vectors as the kernels see them, and the loop that the kernels share.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <vector>

#include "ESR_Bytes.hpp"
#include "ESR_Route.hpp"

namespace ESR {

using Columns =
    Kokkos::View<double**, Kokkos::LayoutLeft, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

// One number for each column.
using PerColumn = std::vector<double>;

inline int widthOf(const Columns& vectors) {
  return static_cast<int>(vectors.extent(1));
}

inline double* columnOf(const Columns& vectors, int column) {
  return vectors.data() + vectors.extent(0) * column;
}

// Columns that own their memory, which starts uninitialised.
class OwnedColumns {
 public:
  OwnedColumns(std::size_t rows, int width)
      : memory_(rows * width), view_(memory_.data(), rows, width) {}
  OwnedColumns(const OwnedColumns&) = delete;
  OwnedColumns& operator=(const OwnedColumns&) = delete;
  OwnedColumns(OwnedColumns&&) noexcept = default;
  OwnedColumns& operator=(OwnedColumns&&) noexcept = default;
  ~OwnedColumns() = default;

  const Columns& operator*() const { return view_; }
  double& operator()(int row, int column) const { return view_(row, column); }

 private:
  Buffer<double> memory_;
  Columns view_;
};

inline void setZero(const Columns& vectors) {
  std::fill_n(vectors.data(), vectors.size(), 0.0);
}

inline void copyRows(const Columns& from, const Columns& to, int rows) {
  for (int c = 0; c < widthOf(from); ++c) std::copy_n(columnOf(from, c), rows, columnOf(to, c));
}

// By one factor a column, of which there may be none.
inline void multiplyRows(const Columns& vectors, int rows, const PerColumn& factors) {
  for (int c = 0; c < static_cast<int>(factors.size()); ++c) {
    for (int row = 0; factors[c] != 1 && row < rows; ++row) vectors(row, c) *= factors[c];
  }
}

inline PerColumn reciprocals(PerColumn values) {
  for (double& value : values) value = 1 / value;
  return values;
}

double dotOf(const double* a, const double* b, RowRun rows);

// This rank's part of each column's aᵀb.
PerColumn localDots(const Columns& a, const Columns& b, int rows);

// Runs cut so that one's share of a matrix stays in cache while each column uses it.
inline std::vector<RowRun> chunksOf(const std::vector<RowRun>& runs) {
  constexpr int longest = 1024;
  std::vector<RowRun> chunks;
  for (const RowRun& run : runs) {
    for (int first = run.first; first < run.end(); first += longest) {
      chunks.push_back({first, std::min(longest, run.end() - first)});
    }
  }
  return chunks;
}

// Calls body(chunk, partialSums) for each chunk, and adds the `count` partial sums of each to
// `sums`, always in the same order.
template <class Body>
void sumOverChunks(const char* label, const std::vector<RowRun>& chunks, double* sums,
                   std::size_t count, const Body& body) {
  std::vector<double> partial(chunks.size() * count);
  Kokkos::parallel_for(label,
                       Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>(0, chunks.size()),
                       [&](std::size_t i) { body(chunks[i], partial.data() + i * count); });
  Kokkos::DefaultHostExecutionSpace().fence();
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    for (std::size_t s = 0; s < count; ++s) sums[s] += partial[i * count + s];
  }
}

}  // namespace ESR
