// A private copy of a rank's rows for matrices whose entries mostly lie on a few diagonals, as
// those of structured grids do whatever their coefficients.
//
// A band needs no column indices and vectorises. Where the rank's own block is exactly symmetric,
// a band below the diagonal is read from its mirror image above. A 7-point row then costs 32 bytes
// in place of 92. What lies on no band, such as the halo's entries, is kept row by row.
#pragma once

#include <map>
#include <optional>
#include <random>

#include "kernels/CompressedRows.hpp"
#include "kernels/Sweeps.hpp"

namespace ESR::Kernels {

// The offsets that a sample of the rows uses often enough to pay for the zeros in between.
template <class Matrix>
std::vector<int> commonOffsets(const Matrix& matrix) {
  constexpr int samples = 512;
  std::mt19937 random(samples);
  std::map<int, int> uses;  // by distance from the diagonal
  double entries = 0;
  for (int sample = 0; sample < samples && matrix.rows > 0; ++sample) {
    const auto row = static_cast<int>(random() % matrix.rows);
    for (auto entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
      ++entries;
      const int column = matrix.columns[entry];
      if (column < matrix.rows) uses[std::abs(column - row)] += column == row ? 2 : 1;
    }
  }
  std::vector<int> offsets;
  double covered = 0;
  for (const auto& [distance, count] : uses) {
    if (count < samples / 2) continue;
    covered += distance == 0 ? count / 2.0 : count;
    offsets.push_back(distance);
    if (distance != 0) offsets.push_back(-distance);
  }
  if (covered < 0.8 * entries) return {};
  std::sort(offsets.begin(), offsets.end());
  return offsets;
}

// q += the products of `Count` bands with their shifted p, each given from the first row on.
template <int Count, class Scalar>
static ESR_ALSO_FOR_AVX2 void addProducts(const Scalar* const* bands, const Scalar* const* inputs,
                                          Scalar* q, int rows) {
  std::array<const Scalar*, Count> band{};
  std::array<const Scalar*, Count> input{};
  std::copy_n(bands, Count, band.begin());
  std::copy_n(inputs, Count, input.begin());
#pragma omp simd
  for (int i = 0; i < rows; ++i) {
    Scalar sum = q[i];
    for (int k = 0; k < Count; ++k) sum += band[k][i] * input[k][i];
    q[i] = sum;
  }
}

template <class Scalar, class Space, class Allocator = std::allocator<Scalar>>
class Bands {
 public:
  using Columns = ColumnsOf<Scalar>;

  // Nothing unless bands would hold most of the entries.
  template <class Offset>
  static std::optional<Bands> from(const CompressedRows<Scalar, Offset>& matrix) {
    Bands bands(matrix.rows, commonOffsets(matrix));
    if (bands.offsets_.empty()) return std::nullopt;
    if (!bands.fill(matrix, true)) bands.fill(matrix, false);
    return bands;
  }

  // Together these give q = A p, and add pᵀq to `dots`. Only the second reads p's halo.
  void multiply(const Columns& p, const Columns& q, Scalar* dots) const {
    forEachChunk<Space>("ESR::bands", chunks_, widthOf(p), dots, 1,
                        [&](Chunk chunk, int c, Scalar* dot) {
                          multiplyChunk(chunk, columnOf(p, c), columnOf(q, c));
                          *dot += Piece<Scalar>{chunk, c}.dot(p, q);
                        });
  }

  void addRest(const Columns& p, const Columns& q, Scalar* dots) const {
    const std::vector<Chunk> chunks = chunksOf(static_cast<int>(restRows_.size()));
    forEachChunk<Space>(
        "ESR::rest", chunks, widthOf(p), dots, 1, [&](Chunk chunk, int c, Scalar* dot) {
          for (int i = chunk.first; i < chunk.end; ++i) {
            Scalar sum = 0;
            for (std::size_t entry = restStarts_[i]; entry < restStarts_[i + 1]; ++entry)
              sum += restValues_[entry] * p(restColumns_[entry], c);
            q(restRows_[i], c) += sum;
            *dot += p(restRows_[i], c) * sum;
          }
        });
  }

  bool symmetric() const { return symmetric_; }

 private:
  Bands(int rows, std::vector<int> offsets)
      : rows_(rows), offsets_(std::move(offsets)), chunks_(chunksOf(rows)) {}

  // Returns false as soon as the matrix turns out not to be as symmetric as asked.
  template <class Matrix>
  bool fill(const Matrix& matrix, bool symmetric) {
    symmetric_ = symmetric;
    const auto count = static_cast<std::ptrdiff_t>(offsets_.size());
    const std::ptrdiff_t mirrored = symmetric ? count / 2 : 0;
    // The padding keeps the bands of a grid with a power of two out of each other's cache sets.
    const std::ptrdiff_t stride = static_cast<std::ptrdiff_t>(rows_) + 72;
    values_ = decltype(values_)();  // or a first attempt would stay beside the second
    values_.resize((count - mirrored) * stride);
    origins_.clear();
    for (std::ptrdiff_t b = 0; b < count; ++b) {
      origins_.push_back(b >= mirrored ? (b - mirrored) * stride
                                       : (count - 1 - b - mirrored) * stride + offsets_[b]);
    }
    restRows_.clear();
    restStarts_ = {0};
    restColumns_.clear();
    restValues_.clear();

    std::vector<Scalar> onBand(count);
    for (int row = 0; row < rows_; ++row) {
      std::fill(onBand.begin(), onBand.end(), 0);
      auto band = offsets_.begin();
      for (auto entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
        const int column = matrix.columns[entry];
        if (band == offsets_.end() || *band != column - row) {
          band = std::lower_bound(offsets_.begin(), offsets_.end(), column - row);
        }
        if (column < rows_ && band != offsets_.end() && *band == column - row) {
          onBand[band++ - offsets_.begin()] += matrix.values[entry];
        } else {
          restColumns_.push_back(column);
          restValues_.push_back(matrix.values[entry]);
        }
      }
      if (restColumns_.size() > restStarts_.back()) {
        restRows_.push_back(row);
        restStarts_.push_back(restColumns_.size());
      }
      for (std::ptrdiff_t b = mirrored; b < count; ++b) values_[origins_[b] + row] = onBand[b];
      for (std::ptrdiff_t b = 0; b < mirrored; ++b) {
        if (row + offsets_[b] >= 0 && values_[origins_[b] + row] != onBand[b]) return false;
      }
    }
    return true;
  }

  void multiplyChunk(Chunk chunk, const Scalar* p, Scalar* q) const {
    const int rows = chunk.end - chunk.first;
    constexpr int together = 4;
    std::array<const Scalar*, together> bands{};
    std::array<const Scalar*, together> inputs{};
    int gathered = 0;
    std::fill_n(q + chunk.first, rows, 0.0);
    for (std::size_t b = 0; b < offsets_.size(); ++b) {
      const int first = std::max(chunk.first, -offsets_[b]);
      const int end = std::min(chunk.end, rows_ - std::max(offsets_[b], 0));
      if (first >= end) continue;
      bands[gathered] = values_.data() + (origins_[b] + first);
      inputs[gathered] = p + (first + offsets_[b]);
      if (end - first < rows) {  // The band leaves the matrix within this chunk.
        addProducts<1>(&bands[gathered], &inputs[gathered], q + first, end - first);
      } else if (++gathered == together) {
        addProducts<together>(bands.data(), inputs.data(), q + first, rows);
        gathered = 0;
      }
    }
    if (gathered == 3) addProducts<3>(bands.data(), inputs.data(), q + chunk.first, rows);
    if (gathered == 2) addProducts<2>(bands.data(), inputs.data(), q + chunk.first, rows);
    if (gathered == 1) addProducts<1>(bands.data(), inputs.data(), q + chunk.first, rows);
  }

  int rows_;
  std::vector<int> offsets_;  // column less row, rising, and each with its negative
  bool symmetric_ = false;
  std::vector<Scalar, Allocator> values_;
  std::vector<std::ptrdiff_t> origins_;  // a band's entry in row i is values_[origin + i]
  std::vector<Chunk> chunks_;
  std::vector<int> restRows_;
  std::vector<std::size_t> restStarts_;
  std::vector<int> restColumns_;
  std::vector<Scalar> restValues_;
};

}  // namespace ESR::Kernels
