#pragma once

#include <cstddef>
#include <string>

#include "ESR_PoolArrays.hpp"

namespace ESR {

/// C = A B, where A has `rows` × `inner` entries and B has `inner` × `columns`.
struct ProductShape {
  int rows = 0;
  int columns = 0;
  int inner = 0;
  /// A panel of C takes about the work of one update of this rank. A crash costs the panel that was
  /// under way, and what the caches lost of those before it.
  int rank = 1000;
};

/// What a product found in its pool, and did about it.
struct ProductReport {
  int panels = 0;
  int wholePanels = 0;  ///< were right as they were found
  int tornPanels = 0;   ///< had been finished, and were not. The others are computed in full
  std::size_t correctedEntries = 0;
  std::size_t computedEntries = 0;
};

/// A dense matrix product over BLAS' dgemm, whose result lives in a pool. It flushes only
/// checksums.
class PersistentProduct {
 public:
  /// Opens the pool, or makes it. Throws InvalidInput; see PoolArrays.
  PersistentProduct(const std::string& directory, const std::string& runName,
                    const ProductShape& shape);

  /// Computes what the pool lacks of the product of these matrices, which are stored by columns.
  /// Nothing of a product of other matrices is used.
  ProductReport multiply(const double* a, int leadingA, const double* b, int leadingB);

  /// By columns, with `rows` as its leading dimension. Only multiply() checks it, so call that
  /// first in each process.
  const double* result() const;

  /// Removes the pool. The result stays in memory.
  void discard() { arrays_.discard(); }

 private:
  ProductShape shape_;
  PoolArrays arrays_;
};

}  // namespace ESR
