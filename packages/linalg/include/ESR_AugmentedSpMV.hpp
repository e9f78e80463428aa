#pragma once

#include <memory>

#include "ESR_Bytes.hpp"
#include "ESR_RedundancyMap.hpp"

namespace ESR {

/// The sparse matrix-vector product, which can leave copies of its input on other ranks.
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
class BasicAugmentedSpMV {
 public:
  using Vectors = Tpetra::MultiVector<SC, LO, GO, NO>;

  explicit BasicAugmentedSpMV(std::shared_ptr<const BasicRedundancyMap<SC, LO, GO, NO>> map);
  ~BasicAugmentedSpMV();
  BasicAugmentedSpMV(const BasicAugmentedSpMV&) = delete;
  BasicAugmentedSpMV& operator=(const BasicAugmentedSpMV&) = delete;

  /// Collective: Y = A X.
  void apply(const Vectors& x, Vectors& y);

  /// The same, and fills `copies` with the other ranks' entries of X that this rank holds. Column
  /// c of row i of RedundancyMap::heldRows() is at i * X.getNumVectors() + c.
  void apply(const Vectors& x, Vectors& y, Buffer<SC>& copies);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

class AugmentedSpMV : public BasicAugmentedSpMV<Scalar> {
 public:
  using BasicAugmentedSpMV::BasicAugmentedSpMV;
};

}  // namespace ESR
