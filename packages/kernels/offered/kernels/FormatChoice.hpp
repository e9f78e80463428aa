// Chooses a private format from a sample of the rows, by the bytes that a product would read.
#pragma once

#include <memory>

#include "kernels/Bands.hpp"
#include "kernels/Reordered.hpp"
#include "kernels/RowSample.hpp"
#include "kernels/SmallBlocks.hpp"

namespace ESR::Kernels {

template <class Scalar, class Offset, template <class> class Vector>
class FormatChoice {
 public:
  using Matrix = CompressedRows<Scalar, Offset>;

  FormatChoice(const Matrix& matrix, Symmetry symmetry)
      : matrix_(matrix), symmetry_(symmetry), sample_(matrix) {
    if (matrix.rows == 0) return;
    leastBytes_ = bytesInPlace_ = sample_.bytesInPlace();
    bytesOfJumps_ = sample_.bytesOfJumps();
    const bool symmetric = sample_.isMostlySymmetric(symmetry);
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
  static constexpr int largestBlock = RowSample<Scalar, Offset>::largestBlock;

  std::unique_ptr<PrivateFormat<Scalar>> buildInThisOrder() const {
    if (leastBytes_ >= bytesInPlace_) return nullptr;
    if (blockSize_ > 0) return oneTriangle_ ? buildBlocks<true>() : buildBlocks<false>();
    return std::make_unique<Bands<Scalar, Vector>>(
        matrix_, offsets_, oneTriangle_ ? std::optional(symmetry_) : std::nullopt);
  }

  void considerBands(bool oneTriangle) {
    const auto [bytes, offsets] = sample_.inBands(oneTriangle);
    if (bytes >= leastBytes_) return;
    leastBytes_ = bytes;
    offsets_.assign(offsets.begin(), offsets.end());
    oneTriangle_ = oneTriangle;
  }

  void considerBlocks(int size, bool oneTriangle) {
    const auto [bytes, blocks] =
        sample_.inBlocks(size, oneTriangle,
                         oneTriangle ? std::numeric_limits<BlockDistance<true>>::max()
                                     : std::numeric_limits<BlockDistance<false>>::max());
    if (bytes >= leastBytes_) return;
    leastBytes_ = bytes;
    blockSize_ = size;
    blocks_ = static_cast<std::size_t>(1.1 * blocks / sample_.size() * matrix_.rows / size);
    oneTriangle_ = oneTriangle;
  }

  void considerReordering(int size, bool oneTriangle) {
    const double bytes =
        sample_.inBlocks(size, oneTriangle, matrix_.rows).bytes + sample_.bytesOfPermuting();
    if (bytes >= bytesReordered_) return;
    bytesReordered_ = bytes;
    rowsOfNode_ = size;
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
  RowSample<Scalar, Offset> sample_;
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
