#pragma once

#include "linalg/Columns.hpp"

namespace ESR::ESR_INSTANCE {

// q = A p, as the iteration needs it.
class Product {
 public:
  using Work = SweepWork;

  virtual ~Product() = default;

  virtual int rows() const = 0;
  // The rows that p must have: this rank's own, and then room for the halo.
  virtual std::size_t inputRows() const = 0;
  // Collective. Returns this rank's part of the work's sums.
  virtual PerColumn sweep(const Columns& p, const Columns& q, const Work& work) = 0;
  void multiply(const Columns& p, const Columns& q) { sweep(p, q, {}); }
  // Returns this rank's part of the real part of each column's pᴴq.
  PerColumn multiplyAndDot(const Columns& p, const Columns& q) {
    return sweep(
        p, q,
        {1, {}, {}, Work::vectorised([&](auto piece, double* sum) { *sum += piece.dot(p, q); })});
  }
  // Collective, for checks. It reads the caller's own entries, and x needs no room for the halo.
  virtual void apply(const Columns& x, const Columns& y) = 0;

  // Collective, in place of a product with p that is known already. Sends the copies of p that
  // would have ridden on it. The halo's need not travel again if p still has them.
  virtual void sendCopies(const Columns& /*p*/, bool /*hasHalo*/) {}

  // The sizes that rounding errors are measured by. All are collective, and estimates where the
  // entries are unknown. They are real, whatever the scalar.
  enum class Entries { All, OffDiagonal };
  // y = |A| |x|
  virtual void applyAbsolute(const Columns& x, const Columns& y, Entries entries) = 0;
  // Σ_j |a_ij|
  virtual OwnedColumns rowSizes() = 0;
  // |a_ii|, and 0 where that is unknown.
  virtual OwnedColumns diagonalSizes() = 0;

  // About this many more products are to come.
  virtual void expect(double /*products*/) {}

 protected:
  // For a product that cannot take the work into its own pass.
  PerColumn sweepInPasses(const Work& work, int width,
                          const std::function<void()>& multiply) const {
    const Sweeps sweeps(rows(), width);
    const auto pass = [&](const Work::OnPiece& body) {
      return body ? sweeps.fuse("ESR::pass", work.sums, body) : PerColumn(width * work.sums);
    };
    PerColumn sums = pass(work.before);
    multiply();
    std::transform(sums.begin(), sums.end(), pass(work.after).begin(), sums.begin(), std::plus<>());
    return sums;
  }
};

}  // namespace ESR::ESR_INSTANCE
