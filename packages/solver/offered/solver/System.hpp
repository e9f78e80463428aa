// All that is bound to one communicator. A recovery replaces it whole.
#pragma once

#include "linalg/MatrixProduct.hpp"
#include "solver/Equations.hpp"
#include "solver/Iteration.hpp"
#include "solver/Layout.hpp"

namespace ESR::ESR_INSTANCE {

struct System {
  // Collective. A matrix has one map for its rows, domain and range.
  System(const Job& job, const Method& chosen, const Settings& settings, const Equations& equations,
         Preconditioner preconditioning, const Callbacks& callbacks);

  int rows() const { return product.rows(); }
  int width() const { return widthOf(*b); }
  BlockId firstPosition() const { return layout.starts[rank]; }
  State newState() const { return State::inRam(method, product, width()); }
  // Null if the operator is matrix-free.
  MatrixProduct* matrixProduct() const { return dynamic_cast<MatrixProduct*>(&product); }
  // This rank's. A matrix-free row counts as one.
  long long entries() const {
    return matrix.is_null() ? rows() : static_cast<long long>(localEntries(*matrix));
  }

  const Method& method;
  MPI_Comm comm;  // ESR's own, which the Job keeps alive
  int rank;
  Teuchos::RCP<const Map> map;
  Teuchos::RCP<const Operator> op;
  Teuchos::RCP<const CrsMatrix> matrix;  // the same, or null if it is matrix-free
  OwnedColumns b;
  Preconditioner preconditioner;
  Layout layout;
  std::vector<int> domains;
  Plan plan;
  std::unique_ptr<Product> ownedProduct;
  Product& product;
  std::unique_ptr<Iteration> iteration;
};

}  // namespace ESR::ESR_INSTANCE
