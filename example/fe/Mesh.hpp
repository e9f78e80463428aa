// A mesh of quadrilaterals, and the fields on it.
#pragma once

#include <Tpetra_Vector.hpp>

using Map = Tpetra::Map<>;
using Id = Map::global_ordinal_type;
using Vector = Tpetra::Vector<double>;
using MultiVector = Tpetra::MultiVector<double>;

struct State {
  int step = 0;
  // On the nodes.
  Teuchos::RCP<MultiVector> coordinates;
  Teuchos::RCP<Vector> u;
  // On the elements: four nodes, and a value for each Gauss point.
  Teuchos::RCP<Tpetra::MultiVector<Id>> corners;
  Teuchos::RCP<MultiVector> damage;
};

// The unit square, with `side` elements along each edge. Each rank gets a rectangle of it, in no
// useful order, as from a mesh file.
State firstState(int side, const Teuchos::RCP<const Teuchos::Comm<int>>& comm);

Teuchos::RCP<const Map> mapOf(const std::vector<Id>& ids,
                              const Teuchos::RCP<const Teuchos::Comm<int>>& comm);
