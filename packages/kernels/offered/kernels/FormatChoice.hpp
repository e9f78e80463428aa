// Chooses a private format from a sample of the rows, by the bytes that a product would read.
#pragma once

#include <map>
#include <memory>
#include <random>
#include <set>

#include "kernels/Bands.hpp"
#include "kernels/Reordered.hpp"
#include "kernels/SmallBlocks.hpp"

namespace ESR::Kernels {

template <class Scalar, class Offset, template <class> class Vector>
class FormatChoice {
 public:
  using Matrix = CompressedRows<Scalar, Offset>;

  FormatChoice(const Matrix& matrix, Symmetry symmetry) : matrix_(matrix), symmetry_(symmetry) {
    if (matrix.rows == 0) return;
    std::mt19937 random(1);
    const double length = 1 + static_cast<double>(matrix.entries()) / matrix.rows;
    sample_.resize(
        std::max(16, std::min({matrix.rows / 64, 256, static_cast<int>(6000 / length)})));
    for (int& row : sample_) row = static_cast<int>(random() % matrix.rows);
    for (const int row : sample_) {
      bytesInPlace_ += bytesInPlace(row);
      bytesOfJumps_ += bytesOfJump * jumpsIn(row);
    }
    leastBytes_ = bytesInPlace_;
    const bool symmetric = isMostlySymmetric();
    considerBands(symmetric);
    bytesReordered_ = leastBytes_ + bytesOfJumps_;
    for (int size = 1; size <= largestBlock; ++size) {
      if (matrix.rows % size != 0) continue;
      considerBlocks(size, symmetric);
      if (bytesOfJumps_ > 0) considerReordering(size, symmetric);
    }
    if (bytesReordered_ >= leastBytes_ + bytesOfJumps_) rowsOfNode_ = 0;
  }

  // Whether so many products would make up for the copy.
  bool paysFor(double products) const {
    constexpr double productsInACopy = 8;
    constexpr double productsInAReordering = 24;
    const double now = bytesInPlace_ + bytesOfJumps_;
    return rowsOfNode_ > 0
               ? products * (now - bytesReordered_) > productsInAReordering * now
               : products * (bytesInPlace_ - leastBytes_) > productsInACopy * bytesInPlace_;
  }

  // Null if the rows are best left in place after all.
  std::unique_ptr<PrivateFormat<Scalar>> build() const {
    if (rowsOfNode_ == 0) return buildInThisOrder();
    auto copy = std::make_unique<BreadthFirstCopy<Scalar, Offset, Vector>>(matrix_, rowsOfNode_);
    const FormatChoice inOrder(copy->rows(), symmetry_);
    // A graph that is no mesh may have no good order.
    if (2 * inOrder.bytesOfJumps_ / inOrder.sample_.size() > bytesOfJumps_ / sample_.size())
      return buildInThisOrder();
    auto format = inOrder.buildInThisOrder();
    return std::make_unique<Reordered<Scalar, Offset, Vector>>(matrix_, std::move(copy),
                                                               std::move(format));
  }

 private:
  static constexpr int largestBlock = 6;
  // An entry out of the pattern has its row and column, and is slower too.
  static constexpr double bytesOfOther = sizeof(Scalar) + 16;
  // A read of p that misses the cache takes as long as so many more bytes.
  static constexpr double bytesOfJump = 16;

  struct InBlocks {
    double bytes = 0;
    double blocks = 0;
  };

  std::unique_ptr<PrivateFormat<Scalar>> buildInThisOrder() const {
    if (leastBytes_ >= bytesInPlace_) return nullptr;
    if (blockSize_ > 0) return oneTriangle_ ? buildBlocks<true>() : buildBlocks<false>();
    return std::make_unique<Bands<Scalar, Vector>>(
        matrix_, offsets_, oneTriangle_ ? std::optional(symmetry_) : std::nullopt);
  }

  double bytesInPlace(int row) const {
    return matrix_.length(row) * (sizeof(Scalar) + sizeof(int)) + sizeof(Offset);
  }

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

  bool isMostlySymmetric() const {
    int pairs = 0;
    int unlike = 0;
    for (const int row : sample_) {
      const Offset length = matrix_.length(row);
      // A few entries of each row, as finding a mirror image costs a row.
      for (Offset i = row % 2; i < length; i += std::max<Offset>(1, length / 4)) {
        const int column = matrix_.column(matrix_.starts[row] + i);
        if (!matrix_.isOwn(column) || column == row) continue;
        ++pairs;
        unlike += !areMirrorImages(matrix_.at(row, column), matrix_.at(column, row),
                                   matrix_.at(row, row), matrix_.at(column, column), symmetry_);
      }
    }
    return 8 * unlike < pairs;
  }

  // A band takes no index arithmetic, and is worth some more bytes.
  void considerBands(bool oneTriangle) {
    constexpr double discount = 0.8;
    std::map<int, int> uses{{0, 0}};
    double bytes = 0;
    for (const int row : sample_) {
      forEachEntry(row, [&](int column, Scalar /*value*/) {
        bytes += bytesOfOther;
        if (matrix_.isOwn(column)) ++uses[oneTriangle ? std::abs(column - row) : column - row];
      });
    }
    const double bytesOfBand = discount * sizeof(Scalar) * sample_.size();
    std::set<int> offsets;
    for (const auto& [offset, count] : uses) {
      if (offset != 0 && (count < 4 || count * bytesOfOther <= bytesOfBand)) continue;
      bytes += bytesOfBand - count * bytesOfOther;
      offsets.insert({offset, oneTriangle ? -offset : offset});
    }
    if (bytes >= leastBytes_) return;
    leastBytes_ = bytes;
    offsets_.assign(offsets.begin(), offsets.end());
    oneTriangle_ = oneTriangle;
  }

  void considerBlocks(int size, bool oneTriangle) {
    const auto [bytes, blocks] =
        inBlocks(size, oneTriangle,
                 oneTriangle ? std::numeric_limits<BlockDistance<true>>::max()
                             : std::numeric_limits<BlockDistance<false>>::max());
    if (bytes >= leastBytes_) return;
    leastBytes_ = bytes;
    blockSize_ = size;
    blocks_ = static_cast<std::size_t>(1.1 * blocks / sample_.size() * matrix_.rows / size);
    oneTriangle_ = oneTriangle;
  }

  // p and q are each copied through the order, with a jump.
  void considerReordering(int size, bool oneTriangle) {
    constexpr double bytesOfCopy = sizeof(Scalar) + sizeof(int) + bytesOfJump;
    const double bytes =
        inBlocks(size, oneTriangle, matrix_.rows).bytes + 2 * bytesOfCopy * sample_.size();
    if (bytes >= bytesReordered_) return;
    bytesReordered_ = bytes;
    rowsOfNode_ = size;
  }

  InBlocks inBlocks(int size, bool oneTriangle, int reach) const {
    double blocks = 0;
    double bytes = 0;
    std::vector<int> nodes;
    for (const int sampled : sample_) {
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

  template <bool OneTriangle, int Size = 1>
  std::unique_ptr<PrivateFormat<Scalar>> buildBlocks() const {
    if constexpr (Size < largestBlock) {
      if (blockSize_ > Size) return buildBlocks<OneTriangle, Size + 1>();
    }
    return std::make_unique<SmallBlocks<Scalar, Vector, Size, OneTriangle>>(matrix_, blocks_,
                                                                            symmetry_);
  }

  Matrix matrix_;
  Symmetry symmetry_;
  std::vector<int> sample_;
  double bytesInPlace_ = 0;  // in the sample, as are the next three
  double leastBytes_ = 0;    // in this order
  double bytesOfJumps_ = 0;  // that come on top of those two
  double bytesReordered_ = 0;
  int rowsOfNode_ = 0;  // 0 unless a reordering is best
  bool oneTriangle_ = false;
  std::vector<int> offsets_;  // of the bands
  int blockSize_ = 0;         // 0 for bands
  std::size_t blocks_ = 0;
};

}  // namespace ESR::Kernels
