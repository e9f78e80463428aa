#include "Reconstruct.hpp"

namespace ESR {

bool Reform::residual(const Columns& previousP) {
  const Slot& slot = state_.vectors();
  const Preconditioner& preconditioner = system_.preconditioner;
  const Columns& z = previousP;
  for (int c = 0; c < system_.width(); ++c) {
    for (int row = local_.firstLostRow; row < system_.rows(); ++row) {
      z(row, c) = slot.p(row, c) - state_.scalars.beta[c] * previousP(row, c);
      slot.r(row, c) = z(row, c);
      if (preconditioner.diagonal) slot.r(row, c) /= (*preconditioner.diagonal)(row, 0);
    }
  }
  if (preconditioner.kind != PreconditionerKind::Matrix) {
    return preconditioner.kind != PreconditionerKind::General;
  }
  MatrixProduct product(preconditioner.matrix, borrowComm(system_.comm));
  return local_.solve(product, z, slot.r);
}

bool Reform::solution() {
  const OwnedColumns w(system_.rows(), system_.width());
  for (int c = 0; c < system_.width(); ++c) {
    for (int row = local_.firstLostRow; row < system_.rows(); ++row) {
      w(row, c) = system_.b(row, c) - state_.vectors().r(row, c);
    }
  }
  return solveForX(*w);
}

void Reform::interpolate() {
  solveForX(*system_.b);
}

bool Reform::solveForX(const Columns& w) {
  const Columns& x = state_.vectors().x;
  if (system_.matrixProduct() != nullptr) return local_.solve(*system_.matrixProduct(), w, x);
  for (int c = 0; c < widthOf(x); ++c)
    std::fill(columnOf(x, c) + local_.firstLostRow, columnOf(x, c) + system_.rows(), 0.0);
  return false;
}

}  // namespace ESR
