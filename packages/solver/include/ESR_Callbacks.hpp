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

// The same three for the other scalars.
namespace Details {

template <class SC, class LO, class GO, class NO>
struct LinearSystemOf {
  Teuchos::RCP<const Tpetra::CrsMatrix<SC, LO, GO, NO>> matrix;
  Teuchos::RCP<const Tpetra::MultiVector<SC, LO, GO, NO>> rhs;
};

template <class SC, class LO, class GO, class NO>
struct MatrixFreeSystemOf {
  Teuchos::RCP<const Tpetra::Operator<SC, LO, GO, NO>> op;
  Teuchos::RCP<const Tpetra::Operator<SC, LO, GO, NO>> preconditioner = Teuchos::null;
};

template <class SC, class LO, class GO, class NO>
struct CallbacksOf {
  using SharedMap = Teuchos::RCP<const Tpetra::Map<LO, GO, NO>>;

  std::function<LinearSystemOf<SC, LO, GO, NO>(const SharedMap& map)> system = {};
  std::function<Teuchos::RCP<const Tpetra::Operator<SC, LO, GO, NO>>(
      const Teuchos::RCP<const Tpetra::CrsMatrix<SC, LO, GO, NO>>& matrix)>
      preconditioner = {};
  std::function<MatrixFreeSystemOf<SC, LO, GO, NO>(const SharedMap& map)> matrixFree = {};
};

}  // namespace Details

template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
using BasicLinearSystem = Details::Choose<LinearSystem, Details::LinearSystemOf, SC, LO, GO, NO>;
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
using BasicMatrixFreeSystem =
    Details::Choose<MatrixFreeSystem, Details::MatrixFreeSystemOf, SC, LO, GO, NO>;
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
using BasicCallbacks = Details::Choose<Callbacks, Details::CallbacksOf, SC, LO, GO, NO>;

}  // namespace ESR
