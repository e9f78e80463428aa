// The kernels' vectors, for the scalar that the libraries are compiled for.
#pragma once

#include "ESR_Bytes.hpp"
#include "kernels/Precision.hpp"
#include "kernels/Sweeps.hpp"

namespace ESR {

using HostSpace = Kokkos::DefaultHostExecutionSpace;
using Columns = Kernels::ColumnsOf<double>;
using Sweeps = Kernels::Sweeps<double, HostSpace>;
using Precision = Kernels::Precision<double>;
using Kernels::columnOf;
using Kernels::widthOf;

// One number for each column.
using PerColumn = std::vector<double>;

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

// result = a − result
inline void subtractFrom(const Columns& a, const Columns& result, int rows) {
  for (int c = 0; c < widthOf(a); ++c) {
    const double* first = columnOf(a, c);
    std::transform(first, first + rows, columnOf(result, c), columnOf(result, c), std::minus<>());
  }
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

}  // namespace ESR
