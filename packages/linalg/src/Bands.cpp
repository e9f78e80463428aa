#include "linalg/Bands.hpp"

#include <array>
#include <map>

#include "comm/Hash.hpp"

// The loader picks the version that the processor can run. Both round alike.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define ESR_ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ESR_ALSO_FOR_AVX2
#endif

namespace ESR {
namespace {

// The offsets that a sample of the rows uses often enough to pay for the zeros in between.
std::vector<int> commonOffsets(const LocalRows& matrix) {
  constexpr int samples = 512;
  std::map<int, int> uses;  // by distance from the diagonal
  double entries = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const auto row = static_cast<int>(scramble(sample) % matrix.rows);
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
template <int Count>
ESR_ALSO_FOR_AVX2 void addProducts(const double* const* bands, const double* const* inputs,
                                   double* q, int rows) {
  std::array<const double*, Count> band{};
  std::array<const double*, Count> input{};
  std::copy_n(bands, Count, band.begin());
  std::copy_n(inputs, Count, input.begin());
#pragma omp simd
  for (int i = 0; i < rows; ++i) {
    double sum = q[i];
    for (int k = 0; k < Count; ++k) sum += band[k][i] * input[k][i];
    q[i] = sum;
  }
}

}  // namespace

std::unique_ptr<Bands> Bands::from(const LocalRows& matrix) {
  if (matrix.rows == 0) return nullptr;
  std::vector<int> offsets = commonOffsets(matrix);
  if (offsets.empty()) return nullptr;
  std::unique_ptr<Bands> bands(new Bands(matrix.rows, std::move(offsets)));
  if (!bands->fill(matrix, true)) bands->fill(matrix, false);
  return bands;
}

Bands::Bands(int rows, std::vector<int> offsets)
    : rows_(rows), offsets_(std::move(offsets)), chunks_(chunksOf({{0, rows}})) {}

// Returns false as soon as the matrix turns out not to be as symmetric as asked.
bool Bands::fill(const LocalRows& matrix, bool symmetric) {
  symmetric_ = symmetric;
  const auto count = static_cast<std::ptrdiff_t>(offsets_.size());
  const std::ptrdiff_t mirrored = symmetric ? count / 2 : 0;
  // The padding keeps the bands of a grid with a power of two out of each other's cache sets.
  const std::ptrdiff_t stride = static_cast<std::ptrdiff_t>(rows_) + 72;
  values_.clear();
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

  std::vector<double> onBand(count);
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

void Bands::multiplyChunk(RowRun chunk, const double* p, double* q) const {
  constexpr int together = 4;
  std::array<const double*, together> bands{};
  std::array<const double*, together> inputs{};
  int gathered = 0;
  std::fill_n(q + chunk.first, chunk.count, 0.0);
  for (std::size_t b = 0; b < offsets_.size(); ++b) {
    const int first = std::max(chunk.first, -offsets_[b]);
    const int end = std::min(chunk.end(), rows_ - std::max(offsets_[b], 0));
    if (first >= end) continue;
    bands[gathered] = values_.data() + (origins_[b] + first);
    inputs[gathered] = p + (first + offsets_[b]);
    if (end - first < chunk.count) {  // The band leaves the matrix within this chunk.
      addProducts<1>(&bands[gathered], &inputs[gathered], q + first, end - first);
    } else if (++gathered == together) {
      addProducts<together>(bands.data(), inputs.data(), q + first, chunk.count);
      gathered = 0;
    }
  }
  if (gathered == 3) addProducts<3>(bands.data(), inputs.data(), q + chunk.first, chunk.count);
  if (gathered == 2) addProducts<2>(bands.data(), inputs.data(), q + chunk.first, chunk.count);
  if (gathered == 1) addProducts<1>(bands.data(), inputs.data(), q + chunk.first, chunk.count);
}

void Bands::multiply(const Columns& p, const Columns& q, double* dots) const {
  sumOverChunks("ESR::bands", chunks_, dots, widthOf(p), [&](RowRun chunk, double* partial) {
    for (int c = 0; c < widthOf(p); ++c) {
      multiplyChunk(chunk, columnOf(p, c), columnOf(q, c));
      partial[c] = dotOf(columnOf(p, c), columnOf(q, c), chunk);
    }
  });
}

void Bands::addRest(const Columns& p, const Columns& q, double* dots) const {
  const std::vector<RowRun> chunks = chunksOf({{0, static_cast<int>(restRows_.size())}});
  sumOverChunks("ESR::rest", chunks, dots, widthOf(p), [&](RowRun chunk, double* partial) {
    for (int c = 0; c < widthOf(p); ++c) {
      for (int i = chunk.first; i < chunk.end(); ++i) {
        double sum = 0;
        for (std::size_t entry = restStarts_[i]; entry < restStarts_[i + 1]; ++entry) {
          sum += restValues_[entry] * p(restColumns_[entry], c);
        }
        q(restRows_[i], c) += sum;
        partial[c] += p(restRows_[i], c) * sum;
      }
    }
  });
}

}  // namespace ESR
