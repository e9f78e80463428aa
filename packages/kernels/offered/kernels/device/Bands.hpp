// A copy of the rows whose entries all lie on a few diagonals. A thread multiplies a row.
#pragma once

#include <optional>

#include "kernels/CompressedRows.hpp"
#include "kernels/Symmetry.hpp"
#include "kernels/device/Arrays.hpp"

namespace ESR::Kernels::Device {

template <class Scalar, class Space>
class Bands {
 public:
  // `offsets` are column less row, and rise. For one triangle they begin with 0, and each of the
  // others stands for its negative too. Sets `taken` for each row.
  template <class Offset>
  Bands(const CompressedRows<Scalar, Offset>& matrix, const std::vector<int>& offsets,
        std::optional<Symmetry> oneTriangle, const Array<bool, Space>& taken)
      : rows_(matrix.rows),
        count_(static_cast<int>(offsets.size())),
        oneTriangle_(oneTriangle.has_value()),
        stride_((static_cast<std::size_t>(matrix.rows) + 31) / 32 * 32),
        offsets_(toDevice<Space>("ESR::offsets", offsets)),
        values_("ESR::bands", count_ * stride_) {
    store(matrix, taken);
    if (oneTriangle) leaveUnlikeRows(matrix, *oneTriangle, taken);
  }

  KOKKOS_FUNCTION Scalar times(int row, const Scalar* p) const {
    if (!oneTriangle_) return sumFrom<false>(0, row, p);
    return values_(row) * p[row] + sumFrom<true>(1, row, p);
  }

  std::string name() const { return oneTriangle_ ? "bands, one triangle" : "bands"; }
  std::size_t bytesRead() const { return values_.size() * sizeof(Scalar); }

  // Public, as nvcc wants kernels to be. A row that is not taken still lends its mirror images.
  template <class Offset>
  void store(const CompressedRows<Scalar, Offset> matrix, const Array<bool, Space>& taken) const {
    const Bands bands = *this;
    Kokkos::parallel_for(
        "ESR::store bands", Kokkos::RangePolicy<Space>(0, rows_), KOKKOS_LAMBDA(int row) {
          bool fits = true;
          for (Offset entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
            const int column = matrix.column(entry);
            const bool mirrored = bands.oneTriangle_ && column < row;
            const int band =
                matrix.isOwn(column) ? bands.bandAt(mirrored ? row - column : column - row) : -1;
            fits = fits && band >= 0;
            if (band >= 0 && !mirrored) bands.at(band, row) += matrix.values[entry];
          }
          taken(row) = fits;
        });
  }

  template <class Offset>
  void leaveUnlikeRows(const CompressedRows<Scalar, Offset> matrix, Symmetry symmetry,
                       const Array<bool, Space>& taken) const {
    const Bands bands = *this;
    Kokkos::parallel_for(
        "ESR::compare triangles", Kokkos::RangePolicy<Space>(0, rows_), KOKKOS_LAMBDA(int row) {
          taken(row) = taken(row) && bands.mirrors(matrix, row, symmetry);
        });
  }

 private:
  static constexpr int batch = 4;

  KOKKOS_FUNCTION Scalar& at(int band, int row) const { return values_(band * stride_ + row); }

  // -1 if there is none.
  KOKKOS_FUNCTION int bandAt(int offset) const {
    int first = 0;
    for (int end = count_; first < end;) {
      const int middle = (first + end) / 2;
      offsets_(middle) < offset ? first = middle + 1 : end = middle;
    }
    return first < count_ && offsets_(first) == offset ? first : -1;
  }

  // Walks along the row and the bands together. In a row that is not sorted it misses entries.
  template <class Offset>
  KOKKOS_FUNCTION bool mirrors(const CompressedRows<Scalar, Offset>& matrix, int row,
                               Symmetry symmetry) const {
    Offset entry = matrix.starts[row];
    const Offset end = matrix.starts[row + 1];
    for (int band = count_ - 1; band > 0; --band) {
      const int column = row - offsets_(band);
      if (column < 0) continue;
      Scalar lower = 0;
      for (; entry < end && matrix.column(entry) == column; ++entry) lower += matrix.values[entry];
      if (lower != at(band, column) &&
          !areMirrorImages(lower, at(band, column), at(0, row), at(0, column), symmetry))
        return false;
    }
    for (; entry < end; ++entry) {
      if (matrix.column(entry) < row) return false;
    }
    return true;
  }

  // A batch is read before any of it is used, so that the reads wait for memory together. A band
  // comes with its mirror image, which a nearby thread is reading at about the same time.
  template <bool Mirrored>
  KOKKOS_FUNCTION Scalar sumFrom(int firstBand, int row, const Scalar* p) const {
    constexpr int sides = Mirrored ? 2 : 1;
    Scalar sum = 0;
    for (int first = firstBand; first < count_; first += batch / sides) {
      Scalar values[batch];
      Scalar inputs[batch];
      for (int i = 0; i < batch; ++i) {
        const int band = first + i / sides;
        const bool below = i % sides == 1;
        const unsigned offset = offsets_(band < count_ ? band : 0);
        const unsigned column = below ? row - offset : row + offset;
        const bool exists = band < count_ && column < static_cast<unsigned>(rows_);
        values[i] = exists ? at(band, below ? column : row) : 0;
        inputs[i] = exists ? p[column] : 0;
      }
      for (int i = 0; i < batch; ++i) sum += values[i] * inputs[i];
    }
    return sum;
  }

  int rows_;
  int count_;
  bool oneTriangle_;
  std::size_t stride_;
  Array<int, Space> offsets_;
  Array<Scalar, Space> values_;
};

}  // namespace ESR::Kernels::Device
