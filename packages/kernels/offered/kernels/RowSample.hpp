// A few drawn rows of a matrix, and the bytes that a product would read of them in each format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <vector>

#include "kernels/CompressedRows.hpp"
#include "kernels/Symmetry.hpp"

namespace ESR::Kernels {

template <class Scalar, class Offset>
class RowSample {
 public:
  using Matrix = CompressedRows<Scalar, Offset>;

  struct InBands {
    double bytes = 0;
    std::set<int> offsets;
  };

  struct InBlocks {
    double bytes = 0;
    double blocks = 0;
  };

  static constexpr int largestBlock = 6;

  explicit RowSample(const Matrix& matrix) : matrix_(matrix) {
    if (matrix.rows == 0) return;
    std::mt19937 random(1);
    const double length = 1 + static_cast<double>(matrix.entries()) / matrix.rows;
    rows_.resize(std::max(16, std::min({matrix.rows / 64, 256, static_cast<int>(6000 / length)})));
    for (int& row : rows_) row = static_cast<int>(random() % matrix.rows);
  }

  std::size_t size() const { return rows_.size(); }

  bool isMostlySymmetric(Symmetry symmetry) const {
    int pairs = 0;
    int unlike = 0;
    for (const int row : rows_) {
      const Offset length = matrix_.length(row);
      // A few entries of each row, as finding a mirror image costs a row.
      for (Offset i = row % 2; i < length; i += std::max<Offset>(1, length / 4)) {
        const int column = matrix_.column(matrix_.starts[row] + i);
        if (!matrix_.isOwn(column) || column == row) continue;
        ++pairs;
        unlike += !areMirrorImages(matrix_.at(row, column), matrix_.at(column, row),
                                   matrix_.at(row, row), matrix_.at(column, column), symmetry);
      }
    }
    return 8 * unlike < pairs;
  }

  double bytesInPlace() const {
    double bytes = 0;
    for (const int row : rows_)
      bytes += matrix_.length(row) * (sizeof(Scalar) + sizeof(int)) + sizeof(Offset);
    return bytes;
  }

  // These come on top of any format's that keeps the order.
  double bytesOfJumps() const {
    double bytes = 0;
    for (const int row : rows_) bytes += bytesOfJump * jumpsIn(row);
    return bytes;
  }

  // p and q are each copied through a new order, with a jump.
  double bytesOfPermuting() const {
    return 2 * (sizeof(Scalar) + sizeof(int) + bytesOfJump) * rows_.size();
  }

  // A band takes no index arithmetic, and is worth some more bytes.
  InBands inBands(bool oneTriangle) const {
    constexpr double discount = 0.8;
    std::map<int, int> uses{{0, 0}};
    double bytes = 0;
    for (const int row : rows_) {
      forEachEntry(row, [&](int column, Scalar /*value*/) {
        bytes += bytesOfOther;
        if (matrix_.isOwn(column)) ++uses[oneTriangle ? std::abs(column - row) : column - row];
      });
    }
    const double bytesOfBand = discount * sizeof(Scalar) * rows_.size();
    std::set<int> offsets;
    for (const auto& [offset, count] : uses) {
      if (offset != 0 && (count < 4 || count * bytesOfOther <= bytesOfBand)) continue;
      bytes += bytesOfBand - count * bytesOfOther;
      offsets.insert({offset, oneTriangle ? -offset : offset});
    }
    return {bytes, offsets};
  }

  InBlocks inBlocks(int size, bool oneTriangle, int reach) const {
    double blocks = 0;
    double bytes = 0;
    std::vector<int> nodes;
    for (const int sampled : rows_) {
      const int node = sampled / size;
      nodes = {node};
      for (int row = node * size; row < (node + 1) * size; ++row) {
        forEachEntry(row, [&](int column, Scalar /*value*/) {
          if (!matrix_.isOwn(column) || std::abs(column / size - node) > reach) {
            bytes += bytesOfOther;
          } else if (nodes.back() != column / size) {
            nodes.push_back(column / size);
          }
        });
      }
      std::sort(nodes.begin(), nodes.end());
      const double count = std::unique(nodes.begin(), nodes.end()) - nodes.begin();
      blocks += oneTriangle ? (count + 1) / 2 : count;
      bytes += sizeof(std::size_t);
    }
    return {(bytes + blocks * (size * size * sizeof(Scalar) + sizeof(std::int16_t))) / size,
            blocks};
  }

 private:
  // An entry out of the pattern has its row and column, and is slower too.
  static constexpr double bytesOfOther = sizeof(Scalar) + 16;
  // A read of p that misses the cache takes as long as so many more bytes.
  static constexpr double bytesOfJump = 16;

  template <class Visit>
  void forEachEntry(int row, Visit visit) const {
    for (Offset entry = matrix_.starts[row]; entry < matrix_.starts[row + 1]; ++entry)
      visit(matrix_.column(entry), matrix_.values[entry]);
  }

  // Entries far from the diagonal, in parts of p that the node before has not read.
  int jumpsIn(int row) const {
    constexpr int near = 8192;
    constexpr int adjacent = 64;
    std::vector<int> earlier;
    forEachEntry(std::max(0, row - largestBlock),
                 [&](int column, Scalar /*value*/) { earlier.push_back(column); });
    std::sort(earlier.begin(), earlier.end());
    int jumps = 0;
    forEachEntry(row, [&](int column, Scalar /*value*/) {
      if (!matrix_.isOwn(column) || std::abs(column - row) <= near) return;
      const auto nearest = std::lower_bound(earlier.begin(), earlier.end(), column - adjacent);
      jumps += nearest == earlier.end() || *nearest - adjacent > column;
    });
    return jumps;
  }

  Matrix matrix_;
  std::vector<int> rows_;
};

}  // namespace ESR::Kernels
