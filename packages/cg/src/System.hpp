// All that is bound to one communicator. A recovery replaces it whole.
#pragma once

#include "ESR_Callbacks.hpp"
#include "Iteration.hpp"
#include "Layout.hpp"
#include "tpetra/src/MatrixProduct.hpp"

namespace ESR {

struct System {
  // Collective. The matrix has one map for its rows, domain and range.
  System(const Job& job, const Settings& settings, const LinearSystem& equations,
         Preconditioner preconditioning, bool hasSystemCallback);

  int rows() const { return product.rows(); }
  int width() const { return widthOf(*b); }
  BlockId firstPosition() const { return layout.starts[rank]; }

  MPI_Comm comm;  // ESR's own, which the Job keeps alive
  int rank;
  Teuchos::RCP<const Map> map;
  Teuchos::RCP<const CrsMatrix> matrix;
  OwnedColumns b;
  Preconditioner preconditioner;
  Layout layout;
  std::vector<int> domains;
  Plan plan;
  MatrixProduct product;
  Iteration iteration;
};

}  // namespace ESR
