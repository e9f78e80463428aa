// The small dense side of one column's GMRES cycle, which every rank has whole: the matrix H of the
// Arnoldi relation, its least-squares problem, and how far the basis V is from orthonormal.
#pragma once

#include <tuple>

#include "linalg/Columns.hpp"

namespace ESR::ESR_INSTANCE {

class Hessenberg {
 public:
  using Numbers = std::vector<Wide>;

  Hessenberg() = default;
  explicit Hessenberg(double startNorm) : startNorm_(startNorm), rotatedRhs_{startNorm} {}

  int steps() const { return static_cast<int>(columns_.size()); }
  const Numbers& column(int step) const { return columns_[step]; }
  double startNorm() const { return startNorm_; }
  double residualNorm() const { return std::abs(rotatedRhs_.back()); }
  // Whether the Krylov space has no further direction.
  bool isExhausted() const {
    return (columns_.empty() ? startNorm_ : std::real(columns_.back().back())) == 0;
  }
  // If so, whether it holds no solution.
  bool isSingular() const { return triangle_.size() < columns_.size(); }

  // The coefficients of a vector's projection, from its dot products with the basis. Plain
  // Gram–Schmidt would take those themselves, and magnify the basis' rounding from step to step.
  // 2 I − VᴴV inverts VᴴV to second order, which does what a second pass would.
  Numbers project(const Numbers& dots, const Numbers& overlapsOfNewest) const {
    Numbers coefficients = dots;
    for (int i = 0; i <= steps(); ++i) {
      const Numbers& overlaps = i < steps() ? overlaps_[i] : overlapsOfNewest;
      coefficients[i] -= (overlaps[i] - 1.0) * dots[i];
      for (int k = 0; k < i; ++k) {
        coefficients[i] -= Kernels::conjugate(overlaps[k]) * dots[k];
        coefficients[k] -= overlaps[k] * dots[i];
      }
    }
    return coefficients;
  }

  void append(Numbers column, const Numbers& overlapsOfNewest) {
    const int last = steps();
    columns_.push_back(column);
    overlaps_.push_back(overlapsOfNewest);
    double largest = 0;
    for (const Wide entry : column) largest = std::max(largest, std::abs(entry));
    for (int i = 0; i < last; ++i) rotate(i, column[i], column[i + 1]);
    if (isExhausted() && std::abs(column[last]) <= 4 * Precision::epsilon * largest) return;
    const double length = std::hypot(std::abs(column[last]), std::real(column[last + 1]));
    cosines_.push_back(column[last] / length);
    sines_.push_back(std::real(column[last + 1]) / length);
    column[last] = length;
    triangle_.push_back(std::move(column));
    rotatedRhs_.push_back(0);
    rotate(last, rotatedRhs_[last], rotatedRhs_[last + 1]);
  }

  // The y that minimises ‖β e₁ − H y‖.
  Numbers solution() const {
    Numbers y(rotatedRhs_.begin(), rotatedRhs_.end() - 1);
    for (int j = static_cast<int>(y.size()) - 1; j >= 0; --j) {
      y[j] /= triangle_[j][j];
      for (int i = 0; i < j; ++i) y[i] -= triangle_[j][i] * y[j];
    }
    return y;
  }

  Numbers times(const Numbers& vector) const {
    Numbers image(steps() + 1);
    for (int j = 0; j < steps(); ++j) {
      for (int i = 0; i <= j + 1; ++i) image[i] += columns_[j][i] * vector[j];
    }
    return image;
  }

  auto fields() {
    return std::tie(startNorm_, columns_, overlaps_, triangle_, cosines_, sines_, rotatedRhs_);
  }

 private:
  void rotate(int i, Wide& upper, Wide& lower) const {
    std::tie(upper, lower) = std::pair(Kernels::conjugate(cosines_[i]) * upper + sines_[i] * lower,
                                       cosines_[i] * lower - sines_[i] * upper);
  }

  double startNorm_ = 0;
  std::vector<Numbers> columns_;
  std::vector<Numbers> overlaps_;  // the upper triangle of VᴴV, by columns
  std::vector<Numbers> triangle_;  // H after the Givens rotations, by columns
  Numbers cosines_;
  std::vector<double> sines_;  // real, as the entries below the diagonal are lengths
  Numbers rotatedRhs_{Wide{}};
};

}  // namespace ESR::ESR_INSTANCE
