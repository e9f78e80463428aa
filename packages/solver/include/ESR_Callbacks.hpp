#pragma once

#include <functional>

#include "ESR_TpetraTypes.hpp"

namespace ESR {

/// A fill-complete matrix and its right-hand sides.
struct LinearSystem {
  Teuchos::RCP<const CrsMatrix> matrix;
  Teuchos::RCP<const MultiVector> rhs;
};

/// An operator that is no Tpetra::CrsMatrix, and the preconditioner that goes with it, if any.
struct MatrixFreeSystem {
  Teuchos::RCP<const Operator> op;
  Teuchos::RCP<const Operator> preconditioner = Teuchos::null;
};

/// What the application can make again after a failure. Each is called on all the ranks of the new
/// communicator, and may communicate on it.
struct Callbacks {
  /// The same A and B, with `map` as row, domain and range map. Needed by Static Data = Callback.
  std::function<LinearSystem(const Teuchos::RCP<const Map>& map)> system = {};
  /// The preconditioner for the matrix on its new map.
  std::function<Teuchos::RCP<const Operator>(const Teuchos::RCP<const CrsMatrix>& matrix)>
      preconditioner = {};
  /// The same matrix-free operator, with `map` as domain and range map.
  std::function<MatrixFreeSystem(const Teuchos::RCP<const Map>& map)> matrixFree = {};
};

}  // namespace ESR
