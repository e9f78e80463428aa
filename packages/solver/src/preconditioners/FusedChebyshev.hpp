// Ifpack2's Chebyshev polynomial on ESR's own product, in one sweep for each degree.
#pragma once

#include "linalg/MatrixProduct.hpp"
#include "solver/Ifpack2.hpp"

namespace ESR::ESR_INSTANCE {

class FusedChebyshev {
 public:
  // Collective. Null unless `op` is such a polynomial in the product's matrix, as a probe shows.
  static std::shared_ptr<FusedChebyshev> inPlaceOf(const Teuchos::RCP<const Operator>& op,
                                                   MatrixProduct& product);

  FusedChebyshev(const ChebyshevPolynomial& polynomial, MatrixProduct& product);

  // Collective. `r` and `z` are different vectors. See Preconditioner::applyWithin().
  PerColumn apply(const Columns& r, const Columns& z, const Product::Work& around);
  int products() const { return polynomial_.degree - 1; }

 private:
  bool actsAs(const Operator& op);

  ChebyshevPolynomial polynomial_;
  MatrixProduct& product_;
  OwnedColumns inverseDiagonal_;
  OwnedColumns image_{0, 0};
  std::vector<OwnedColumns> iterates_;  // the last two
};

}  // namespace ESR::ESR_INSTANCE
