// A copy of a matrix with any pattern, in slices of 32 rows whose entries are interleaved. A thread
// multiplies a row, and neighbours read side by side (Monakov, Lokhmotov and Avetisyan,
// "Automatically tuning sparse matrix-vector multiplication for GPU architectures").
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/CompressedRows.hpp"
#include "kernels/device/Arrays.hpp"

namespace ESR::Kernels::Device {

template <class Scalar, class Space>
class Slices {
 public:
  // Takes the rows that need no halo and are not much longer than most. Sets `taken` for each row.
  template <class Offset>
  Slices(const CompressedRows<Scalar, Offset>& matrix, const Array<bool, Space>& taken)
      : lengths_("ESR::lengths",
                 (static_cast<std::size_t>(matrix.rows) + height - 1) / height * height),
        starts_(unsetArray<std::size_t, Space>("ESR::slices", lengths_.size() / height + 1)) {
    entries_ = measureRows(matrix, taken);
    const std::size_t places = placeSlices();
    columns_ = unsetArray<int, Space>("ESR::columns", places);
    values_ = unsetArray<Scalar, Space>("ESR::values", places);
    store(matrix);
  }

  // A batch is read before any of it is used, so that the reads wait for memory together.
  KOKKOS_FUNCTION Scalar times(int row, const Scalar* p) const {
    const int length = lengths_(row);
    const int* const columns = columns_.data() + placeOf(row);
    const Scalar* const values = values_.data() + placeOf(row);
    Scalar sum = 0;
    for (int first = 0; first < length; first += batch) {
      int where[batch];
      Scalar factors[batch];
      Scalar inputs[batch];
      for (int i = 0; i < batch; ++i) {
        where[i] = first + i < length ? columns[(first + i) * height] : 0;
        factors[i] = first + i < length ? values[(first + i) * height] : 0;
      }
      for (int i = 0; i < batch; ++i) inputs[i] = first + i < length ? p[where[i]] : 0;
      for (int i = 0; i < batch; ++i) sum += factors[i] * inputs[i];
    }
    return sum;
  }

  std::string name() const { return "slices"; }
  std::size_t bytesRead() const {
    return entries_ * (sizeof(Scalar) + sizeof(int)) + lengths_.size() * sizeof(std::uint16_t);
  }

  // Public, as nvcc wants kernels to be. Returns the entries that are taken.
  template <class Offset>
  std::size_t measureRows(const CompressedRows<Scalar, Offset> matrix,
                          const Array<bool, Space>& taken) const {
    const auto lengths = lengths_;
    std::size_t entries = 0;
    Kokkos::parallel_reduce(
        "ESR::measure rows", Kokkos::RangePolicy<Space>(0, matrix.rows),
        KOKKOS_LAMBDA(int row, std::size_t& sum) {
          // So the gaps take no more room than about the matrix itself.
          const std::size_t length = matrix.length(row);
          taken(row) = length <= longest &&
                       length * matrix.rows <= 2 * matrix.entries() + matrix.rows &&
                       !matrix.needsHalo(row);
          lengths(row) = static_cast<std::uint16_t>(taken(row) ? length : 0);
          sum += lengths(row);
        },
        entries);
    return entries;
  }

  // Returns the room that they take, with the gaps after shorter rows.
  std::size_t placeSlices() const {
    const auto lengths = lengths_;
    const auto starts = starts_;
    const std::size_t slices = starts.size() - 1;
    Kokkos::parallel_scan(
        "ESR::place slices", Kokkos::RangePolicy<Space>(0, slices + 1),
        KOKKOS_LAMBDA(std::size_t slice, std::size_t& place, bool isFinal) {
          if (isFinal) starts(slice) = place;
          std::size_t width = 0;
          for (std::size_t row = slice * height; slice < slices && row < (slice + 1) * height;
               ++row)
            width = lengths(row) > width ? lengths(row) : width;
          place += width * height;
        });
    std::size_t places = 0;
    Kokkos::deep_copy(places, Kokkos::subview(starts, slices));
    return places;
  }

  template <class Offset>
  void store(const CompressedRows<Scalar, Offset> matrix) const {
    const Slices slices = *this;
    Kokkos::parallel_for(
        "ESR::store slices", Kokkos::RangePolicy<Space>(0, matrix.rows), KOKKOS_LAMBDA(int row) {
          for (int i = 0; i < slices.lengths_(row); ++i) {
            const std::size_t place = slices.placeOf(row) + i * height;
            slices.columns_(place) = matrix.column(matrix.starts[row] + i);
            slices.values_(place) = matrix.values[matrix.starts[row] + i];
          }
        });
  }

 private:
  static constexpr int height = 32;
  static constexpr std::size_t longest = 1024;  // row that one thread multiplies
  static constexpr int batch = 4;

  KOKKOS_FUNCTION std::size_t placeOf(int row) const {
    return starts_(row / height) + row % height;
  }

  Array<std::uint16_t, Space> lengths_;  // 0 for a row that is not taken
  Array<std::size_t, Space> starts_;
  Array<int, Space> columns_;
  Array<Scalar, Space> values_;
  std::size_t entries_ = 0;
};

}  // namespace ESR::Kernels::Device
