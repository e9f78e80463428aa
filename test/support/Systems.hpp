// Linear systems whose every entry is a function of its place, so that any rank can check any row.
#pragma once

#include <functional>
#include <map>

#include "ESR_TpetraTypes.hpp"
#include "Ranks.hpp"

namespace ESR::Test {

using Comm = Teuchos::RCP<const Teuchos::Comm<int>>;
using Row = std::map<GlobalOrdinal, double>;

enum class Distribution { Contiguous, Scattered, FirstRankEmpty };

// Diffusion with varying coefficients on a square grid. Its point i is global row id(i).
struct Grid {
  int side = 24;
  GlobalOrdinal firstId = 0;
  GlobalOrdinal idStride = 1;

  int points() const { return side * side; }
  GlobalOrdinal id(int point) const { return firstId + idStride * point; }
  Row row(GlobalOrdinal row) const;

  Teuchos::RCP<const Map> map(const Comm& comm, Distribution distribution) const;
  Teuchos::RCP<CrsMatrix> matrix(const Teuchos::RCP<const Map>& map) const;
  // A times the exact solution.
  Teuchos::RCP<MultiVector> rhs(const Teuchos::RCP<const Map>& map, int width = 1) const;
};

Comm worldComm();

double exactSolution(GlobalOrdinal row, int column);

// With Tpetra's own assembly. The domain map is the row map unless given.
Teuchos::RCP<CrsMatrix> matrixOf(const Teuchos::RCP<const Map>& map,
                                 const std::function<Row(GlobalOrdinal)>& row,
                                 const Teuchos::RCP<const Map>& domain = Teuchos::null);
Teuchos::RCP<MultiVector> vectorsOf(const Teuchos::RCP<const Map>& map, int width,
                                    const std::function<double(GlobalOrdinal, int)>& entry);

// Over this rank's rows.
double largestError(const MultiVector& x,
                    const std::function<double(GlobalOrdinal, int)>& expected = exactSolution);

}  // namespace ESR::Test
