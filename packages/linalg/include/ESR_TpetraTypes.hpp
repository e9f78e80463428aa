#pragma once

#include <Tpetra_CrsMatrix.hpp>
#include <Tpetra_MultiVector.hpp>

namespace ESR {

// The Tpetra types that the libraries are compiled for: double, with Tpetra's default ordinals
// and node.
using Scalar = double;
using Map = Tpetra::Map<>;
using LocalOrdinal = Map::local_ordinal_type;
using GlobalOrdinal = Map::global_ordinal_type;
using MultiVector = Tpetra::MultiVector<Scalar>;
using Operator = Tpetra::Operator<Scalar>;
using CrsMatrix = Tpetra::CrsMatrix<Scalar>;

}  // namespace ESR
