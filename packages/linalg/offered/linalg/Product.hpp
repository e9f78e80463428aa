#pragma once

#include "linalg/Columns.hpp"

namespace ESR {

// q = A p, as the iteration needs it.
class Product {
 public:
  virtual ~Product() = default;

  virtual int rows() const = 0;
  // The rows that p must have: this rank's own, and then room for the halo.
  virtual std::size_t inputRows() const = 0;
  // Collective. Adds this rank's part of each column's pᵀq to `dots`.
  virtual void applyAndDot(const Columns& p, const Columns& q, double* dots) = 0;

  // The sizes that rounding errors are measured by. All are collective, and estimates where the
  // entries are unknown.
  enum class Entries { All, OffDiagonal };
  // y = |A| |x|
  virtual void applyAbsolute(const Columns& x, const Columns& y, Entries entries) = 0;
  // Σ_j |a_ij|
  virtual OwnedColumns rowSizes() = 0;
  // |a_ii|, and 0 where that is unknown.
  virtual OwnedColumns diagonalSizes() = 0;

  // About this many more products are to come.
  virtual void expect(double /*products*/) {}

  // The same for an x without room for the halo, which costs a copy.
  void apply(const Columns& x, const Columns& y) {
    const OwnedColumns input(inputRows(), widthOf(x));
    copyRows(x, *input, rows());
    PerColumn unused(widthOf(x));
    applyAndDot(*input, y, unused.data());
  }
};

}  // namespace ESR
