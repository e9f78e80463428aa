#pragma once

#include <memory>

#include "ESR_Bytes.hpp"
#include "ESR_RedundancyMap.hpp"

namespace ESR {

/// The sparse matrix-vector product, which can leave copies of its input on other ranks.
class AugmentedSpMV {
 public:
  explicit AugmentedSpMV(std::shared_ptr<const RedundancyMap> map);
  ~AugmentedSpMV();
  AugmentedSpMV(const AugmentedSpMV&) = delete;
  AugmentedSpMV& operator=(const AugmentedSpMV&) = delete;

  /// Collective: Y = A X.
  void apply(const MultiVector& x, MultiVector& y);

  /// The same, and fills `copies` with the other ranks' entries of X that this rank holds. Column
  /// c of row i of RedundancyMap::heldRows() is at i * X.getNumVectors() + c.
  void apply(const MultiVector& x, MultiVector& y, Buffer<Scalar>& copies);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace ESR
