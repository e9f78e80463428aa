#pragma once

#include <functional>

#include "ESR_TpetraTypes.hpp"

namespace ESR {

/// A fill-complete matrix and its right-hand sides.
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
struct BasicLinearSystem {
  Teuchos::RCP<const Tpetra::CrsMatrix<SC, LO, GO, NO>> matrix;
  Teuchos::RCP<const Tpetra::MultiVector<SC, LO, GO, NO>> rhs;
};

/// An operator that is no Tpetra::CrsMatrix, and the preconditioner that goes with it, if any.
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
struct BasicMatrixFreeSystem {
  Teuchos::RCP<const Tpetra::Operator<SC, LO, GO, NO>> op;
  Teuchos::RCP<const Tpetra::Operator<SC, LO, GO, NO>> preconditioner = Teuchos::null;
};

/// What the application can make again after a failure. Each is called on all the ranks of the new
/// communicator, and may communicate on it.
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
struct BasicCallbacks {
  using SharedMap = Teuchos::RCP<const Tpetra::Map<LO, GO, NO>>;

  /// The same A and B, with `map` as row, domain and range map. Needed by Static Data = Callback.
  std::function<BasicLinearSystem<SC, LO, GO, NO>(const SharedMap& map)> system = {};
  /// The preconditioner for the matrix on its new map.
  std::function<Teuchos::RCP<const Tpetra::Operator<SC, LO, GO, NO>>(
      const Teuchos::RCP<const Tpetra::CrsMatrix<SC, LO, GO, NO>>& matrix)>
      preconditioner = {};
  /// The same matrix-free operator, with `map` as domain and range map.
  std::function<BasicMatrixFreeSystem<SC, LO, GO, NO>(const SharedMap& map)> matrixFree = {};
};

using LinearSystem = BasicLinearSystem<Scalar>;
using MatrixFreeSystem = BasicMatrixFreeSystem<Scalar>;
using Callbacks = BasicCallbacks<Scalar>;

}  // namespace ESR
