// The product with an operator whose entries are unknown.
#pragma once

#include <mpi.h>

#include <functional>

#include "linalg/Compatibility.hpp"
#include "linalg/Product.hpp"

namespace ESR::ESR_INSTANCE {

class OperatorProduct final : public Product {
 public:
  explicit OperatorProduct(Teuchos::RCP<const Operator> op)
      : op_(std::move(op)), map_(op_->getDomainMap()) {}

  int rows() const override { return localRows(*map_); }
  std::size_t inputRows() const override { return rows(); }
  PerColumn sweep(const Columns& p, const Columns& q, const Work& work) override;
  void apply(const Columns& x, const Columns& y) override;
  void applyAbsolute(const Columns& x, const Columns& y, Entries entries) override;
  OwnedColumns rowSizes() override;
  OwnedColumns diagonalSizes() override;

 private:
  Teuchos::RCP<const Operator> op_;
  Teuchos::RCP<const Map> map_;
};

void applyOperator(const Operator& op, const Teuchos::RCP<const Map>& map, const Columns& x,
                   const Columns& y);

// Collective. Whether both give pseudo-random vectors the very same images. Some operators
// must always be given the same number of them.
bool actAlike(const Operator& a, const Operator& b, const Teuchos::RCP<const Map>& map, int width,
              MPI_Comm comm);

// Collective. Whether `op` multiplies as `matrix` does, up to the rounding in each row.
bool hasEntries(const Operator& op, const CrsMatrix& matrix, MPI_Comm comm);

// Collective. Whether `matrix` is of a subclass whose apply() is not the product with its entries.
bool hasOwnApply(const CrsMatrix& matrix, MPI_Comm comm);

// An operator that calls a function.
Teuchos::RCP<const Operator> operatorOf(
    const Teuchos::RCP<const Map>& map,
    std::function<void(const MultiVector& x, MultiVector& y)> apply);

}  // namespace ESR::ESR_INSTANCE
