// For matrices whose entries mostly lie on a few diagonals, as those of structured grids do
// whatever their coefficients.
//
// A band needs no column indices and vectorises. With one triangle, a band below the diagonal is
// read from its mirror image above. A 7-point row then costs 32 bytes in place of 92.
#pragma once

#include <array>
#include <optional>

#include "kernels/CompressedRows.hpp"
#include "kernels/PrivateFormat.hpp"

namespace ESR::Kernels {

template <class Scalar, template <class> class Vector>
class Bands final : public PrivateFormat<Scalar> {
 public:
  // `offsets` are column less row. They rise, and for one triangle each has its negative, and 0 is
  // among them.
  template <class Offset>
  Bands(const CompressedRows<Scalar, Offset>& matrix, std::vector<int> offsets,
        std::optional<Symmetry> oneTriangle)
      : PrivateFormat<Scalar>(matrix.rows),
        offsets_(std::move(offsets)),
        mirrored_(oneTriangle ? static_cast<int>(offsets_.size()) / 2 : 0) {
    const auto count = static_cast<std::ptrdiff_t>(offsets_.size());
    // The padding keeps the bands of a grid with a power of two out of each other's cache sets.
    const std::ptrdiff_t stride = (static_cast<std::ptrdiff_t>(matrix.rows) + 511) / 512 * 512 + 72;
    values_.resize((count - mirrored_) * stride);
    for (std::ptrdiff_t b = 0; b < count; ++b) {
      origins_.push_back(b >= mirrored_ ? (b - mirrored_) * stride
                                        : (count - 1 - b - mirrored_) * stride + offsets_[b]);
    }
    std::vector<Scalar> onBand(count);
    for (int row = 0; row < matrix.rows; ++row)
      store(row, valuesOnBands(matrix, row, onBand), oneTriangle.value_or(Symmetry::Unknown));
    for (int chunk = 0; chunk < static_cast<int>(this->chunks().size()); ++chunk) {
      const int end = this->chunks()[chunk].end;
      this->beginsWith(chunk, end + std::min(matrix.rows - end, offsets_.back()));
    }
    this->sortOthers();
  }

  void begin(int chunk, const Scalar* p, Scalar* q) const override {
    withWidestVectors([&] { multiply(this->chunks()[chunk], p, q); });
  }
  std::string name() const override { return mirrored_ > 0 ? "bands, one triangle" : "bands"; }

 private:
  static constexpr int mostInAPass = 7;  // whose pointers and those into p fill the registers

  // In the matrix itself for a row that has just the bands, and otherwise in `spread`.
  template <class Offset>
  const Scalar* valuesOnBands(const CompressedRows<Scalar, Offset>& matrix, int row,
                              std::vector<Scalar>& spread) {
    const Offset start = matrix.starts[row];
    const Scalar* values = matrix.values + start;
    const std::size_t length = matrix.length(row);
    if (length == offsets_.size() && matrix.isOwn(matrix.column(start)) &&
        matrix.isOwn(matrix.column(start + length - 1)) &&
        std::equal(offsets_.begin(), offsets_.end(), matrix.storedColumns + start,
                   [diagonal = row + matrix.firstColumn](int offset, int stored) {
                     return offset == stored - diagonal;
                   }))
      return values;

    std::fill(spread.begin(), spread.end(), Scalar{});
    auto band = offsets_.begin();
    for (std::size_t i = 0; i < length; ++i) {
      const int column = matrix.column(start + i);
      const int offset = column - row;
      if (band != offsets_.begin() && *(band - 1) >= offset) band = offsets_.begin();
      while (band != offsets_.end() && *band < offset) ++band;
      if (matrix.isOwn(column) && band != offsets_.end() && *band == offset) {
        spread[band - offsets_.begin()] += values[i];
      } else {
        this->addOther(row, column, values[i]);
      }
    }
    return spread.data();
  }

  void store(int row, const Scalar* onBand, Symmetry symmetry) {
    for (std::size_t b = mirrored_; b < offsets_.size(); ++b)
      values_[origins_[b] + row] = onBand[b];
    for (int b = 0; b < mirrored_; ++b) {
      const int column = row + offsets_[b];
      if (column < 0 || values_[origins_[b] + row] == conjugate(onBand[b])) continue;
      this->mirror(row, column, onBand[b], values_[origins_[b] + row], onBand[mirrored_],
                   values_[origins_[mirrored_] + column], symmetry);
    }
  }

  // In runs of rows for which the same bands lie within the matrix.
  void multiply(const Chunk chunk, const Scalar* p, Scalar* q) const {
    const auto firstFrom = [&](int offset) {
      return std::lower_bound(offsets_.begin(), offsets_.end(), offset) - offsets_.begin();
    };
    for (Chunk run{chunk.first, chunk.end}; run.first < chunk.end; run = {run.end, chunk.end}) {
      const std::ptrdiff_t lowest = firstFrom(-run.first);
      const std::ptrdiff_t beyond = firstFrom(this->rows() - run.first);
      if (lowest > 0) run.end = std::min(run.end, -offsets_[lowest - 1]);
      if (beyond > lowest)
        run.end = std::min(run.end, this->rows() - std::max(0, offsets_[beyond - 1]));
      if (beyond == lowest) std::fill(q + run.first, q + run.end, Scalar{});
      for (std::ptrdiff_t band = lowest; band < beyond; band += mostInAPass) {
        band == lowest ? addUpTo<true>(beyond - band, band, run, p, q)
                       : addUpTo<false>(beyond - band, band, run, p, q);
      }
    }
  }

  template <bool ToZero, int Count = mostInAPass>
  void addUpTo(std::ptrdiff_t count, std::ptrdiff_t firstBand, Chunk rows, const Scalar* p,
               Scalar* q) const {
    if constexpr (Count > 1) {
      if (count < Count) return addUpTo<ToZero, Count - 1>(count, firstBand, rows, p, q);
    }
    add<Count, ToZero>(firstBand, rows, p, q);
  }

  template <int Count, bool ToZero>
  void add(std::ptrdiff_t firstBand, Chunk rows, const Scalar* p, Scalar* q) const {
    std::array<const Scalar*, Count> bands{};
    std::array<const Scalar*, Count> inputs{};
    for (int b = 0; b < Count; ++b) {
      bands[b] = values_.data() + (origins_[firstBand + b] + rows.first);
      inputs[b] = p + (offsets_[firstBand + b] + rows.first);
    }
    Scalar* const output = q + rows.first;
    const std::ptrdiff_t mirrored = mirrored_ - firstBand;
    const std::ptrdiff_t count = rows.end - rows.first;
#pragma omp simd
    for (std::ptrdiff_t i = 0; i < count; ++i) {
      Scalar sum = ToZero ? Scalar{} : output[i];
      for (int b = 0; b < Count; ++b)
        sum += (isComplex<Scalar> && b < mirrored ? conjugate(bands[b][i]) : bands[b][i]) *
               inputs[b][i];
      output[i] = sum;
    }
  }

  std::vector<int> offsets_;
  int mirrored_;  // the first so many bands
  Vector<Scalar> values_;
  std::vector<std::ptrdiff_t> origins_;  // a band's entry in row i is values_[origin + i]
};

}  // namespace ESR::Kernels
