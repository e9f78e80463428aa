// The product, panel by panel, in memory that may be left from a crash.
#pragma once

#include <cstdint>
#include <functional>

#include "ESR_PersistentProduct.hpp"

namespace ESR::Dense {

struct Matrix {
  const double* entries;
  int leading;
};

struct ProductMemory {
  double* result;
  std::uint64_t* checksums;
  std::function<void(const void*, std::size_t)> flush;
};

std::size_t checksumCount(const ProductShape& shape);

ProductReport multiplyInPanels(const ProductShape& shape, Matrix a, Matrix b,
                               const ProductMemory& memory);

}  // namespace ESR::Dense
