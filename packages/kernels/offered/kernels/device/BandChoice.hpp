// Finds from a sample of the rows whether bands suit a matrix. Only the sample goes to the host.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>

#include "kernels/CompressedRows.hpp"
#include "kernels/Symmetry.hpp"
#include "kernels/device/Arrays.hpp"

namespace ESR::Kernels::Device {

struct SampledRow {
  static constexpr int longest = 192;

  int length;  // -1 for a longer row, and for one that needs the halo
  bool isSymmetric;
  int offsets[longest];
};

struct BandChoice {
  std::vector<int> offsets;
  bool oneTriangle = false;
};

template <class Space, class Scalar, class Offset>
std::vector<SampledRow> sampleRows(const CompressedRows<Scalar, Offset> matrix, Symmetry symmetry) {
  std::vector<int> drawn(matrix.rows > 0 ? 256 : 0);
  std::mt19937 random(1);
  for (int& row : drawn) row = static_cast<int>(random() % matrix.rows);
  const auto rows = toDevice<Space>("ESR::drawn rows", drawn);
  const Array<SampledRow, Space> sample("ESR::sample", drawn.size());
  Kokkos::parallel_for(
      "ESR::sample rows", Kokkos::RangePolicy<Space>(0, drawn.size()), KOKKOS_LAMBDA(int i) {
        const int row = rows(i);
        SampledRow& sampled = sample(i);
        const bool unfit = matrix.length(row) > SampledRow::longest || matrix.needsHalo(row);
        sampled.length = unfit ? -1 : static_cast<int>(matrix.length(row));
        sampled.isSymmetric = true;
        for (int k = 0; k < sampled.length; ++k) {
          const int column = matrix.column(matrix.starts[row] + k);
          sampled.offsets[k] = column - row;
          // A few entries of each row, as finding a mirror image costs a row.
          if ((k + i) % (1 + sampled.length / 4) != 0 ||
              matrix.length(column) > SampledRow::longest)
            continue;
          if (!areMirrorImages(matrix.at(row, column), matrix.at(column, row), matrix.at(row, row),
                               matrix.at(column, column), symmetry))
            sampled.isSymmetric = false;
        }
      });
  return toHost(sample);
}

// Those that many rows use, if a product reads fewer bytes from them than from slices.
inline std::vector<int> bandsFor(const std::vector<SampledRow>& sample, bool oneTriangle,
                                 std::size_t bytesOfScalar) {
  const auto bandOf = [&](int offset) { return oneTriangle ? std::abs(offset) : offset; };
  std::map<int, std::size_t> uses{{0, sample.size()}};
  for (const SampledRow& row : sample) {
    for (int k = 0; k < row.length; ++k) ++uses[bandOf(row.offsets[k])];
  }
  std::vector<int> offsets;
  for (const auto& [offset, count] : uses) {
    if (16 * count >= sample.size()) offsets.push_back(offset);
  }

  std::size_t inBands = sample.size() * offsets.size() * bytesOfScalar;
  std::size_t inSlices = 0;
  for (const SampledRow& row : sample) {
    const std::size_t bytes = row.length * (bytesOfScalar + sizeof(int));
    const bool fits = std::all_of(row.offsets, row.offsets + row.length, [&](int offset) {
      return std::binary_search(offsets.begin(), offsets.end(), bandOf(offset));
    });
    inSlices += bytes;
    if (!fits) inBands += 2 * bytes;  // a row in place is slower too
  }
  return inBands < inSlices ? offsets : std::vector<int>();
}

// The best comes first.
inline std::vector<BandChoice> bandsToTry(std::vector<SampledRow> sample,
                                          std::size_t bytesOfScalar) {
  sample.erase(std::remove_if(sample.begin(), sample.end(),
                              [](const SampledRow& row) { return row.length < 0; }),
               sample.end());
  const std::size_t unlike = std::count_if(sample.begin(), sample.end(),
                                           [](const SampledRow& row) { return !row.isSymmetric; });
  std::vector<BandChoice> choices;
  for (const bool oneTriangle : {true, false}) {
    if (oneTriangle && 8 * unlike >= sample.size()) continue;
    std::vector<int> offsets = bandsFor(sample, oneTriangle, bytesOfScalar);
    if (!offsets.empty()) choices.push_back({std::move(offsets), oneTriangle});
  }
  return choices;
}

}  // namespace ESR::Kernels::Device
