#pragma once

#include "linalg/Columns.hpp"

namespace ESR::ESR_INSTANCE {

class Product;
struct System;

// A few sums over A and b that do not depend on the partition, and the same over absolute values.
struct Signature {
  PerColumn sums;
  PerColumn magnitudes;
  // For each column, a sum over the signs and logarithms of b, in which every row counts alike.
  PerColumn logarithms;

  // Collective. Of the caller's system, which `system` has with b magnified.
  static Signature of(const System& system, Product& product, const PerColumn& magnification = {});
  // Up to the rounding that another order of assembly brings. A stored one may have only the first
  // sums.
  bool matches(const Signature& stored) const;
  // False if any entry of b has changed, however small. That may be rounding alone, in an entry
  // whose terms cancel.
  bool matchesInEveryRow(const Signature& stored, std::int64_t rows) const;
  auto fields() { return std::tie(sums, magnitudes, logarithms); }
};

}  // namespace ESR::ESR_INSTANCE
