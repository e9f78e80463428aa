// The product with an operator whose entries are unknown.
#pragma once

#include "Compatibility.hpp"
#include "Product.hpp"

namespace ESR {

class OperatorProduct final : public Product {
 public:
  explicit OperatorProduct(Teuchos::RCP<const Operator> op)
      : op_(std::move(op)), map_(op_->getDomainMap()) {}

  int rows() const override { return localRows(*map_); }
  std::size_t inputRows() const override { return rows(); }
  void applyAndDot(const Columns& p, const Columns& q, double* dots) override;
  // An estimate.
  void applyAbsolute(const Columns& x, const Columns& y) override;

 private:
  Teuchos::RCP<const Operator> op_;
  Teuchos::RCP<const Map> map_;
};

void applyOperator(const Operator& op, const Teuchos::RCP<const Map>& map, const Columns& x,
                   const Columns& y);

}  // namespace ESR
