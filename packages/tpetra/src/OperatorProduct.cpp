#include "OperatorProduct.hpp"

#include <cmath>

#include "Views.hpp"
#include "comm/src/Hash.hpp"

namespace ESR {

void OperatorProduct::applyAndDot(const Columns& p, const Columns& q, double* dots) {
  applyOperator(*op_, map_, p, q);
  for (const double dot : localDots(p, q, rows())) *dots++ += dot;
}

// With random signs nothing cancels on average, and a row of n terms sums to 1/√n of their sizes.
void OperatorProduct::applyAbsolute(const Columns& x, const Columns& y) {
  constexpr double rootOfRowLength = 4;
  const OwnedColumns flipped(rows(), widthOf(x));
  for (int row = 0; row < rows(); ++row) {
    const double sign = unitNoise(~map_->getGlobalElement(row)) < 0.5 ? -1 : 1;
    for (int c = 0; c < widthOf(x); ++c) flipped(row, c) = sign * x(row, c);
  }
  applyOperator(*op_, map_, *flipped, y);
  std::transform(y.data(), y.data() + y.size(), y.data(),
                 [](double value) { return rootOfRowLength * std::abs(value); });
}

void applyOperator(const Operator& op, const Teuchos::RCP<const Map>& map, const Columns& x,
                   const Columns& y) {
  // Some operators start from y, or scale it by zero.
  setZero(y);
  MultiVector result = asTpetra(map, y);
  op.apply(asTpetra(map, x), result);
}

}  // namespace ESR
