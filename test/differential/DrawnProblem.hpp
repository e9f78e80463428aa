// A DrawnSystem as an application would hand it to Belos: its map, operator, preconditioner and
// guess.
#pragma once

#include <BelosESRPCGSolMgr.hpp>

#include "DrawnSystem.hpp"

namespace ESR::Test {

using Comm = Teuchos::RCP<const Teuchos::Comm<int>>;

struct DrawnProblem {
  enum class Rows { Contiguous, Scattered, FirstRankEmpty, OtherRowMap, Replicated };
  // The last three have entries that are not what they apply, or none.
  enum class Kind { Matrix, Subclass, OwnApply, ProblemsOwnApply, MatrixFree };
  enum class Preconditioning { None, ListedJacobi, Jacobi, Matrix, Chebyshev, Ilu };
  enum class Guess { Zero, Random, Large, Exact };

  DrawnProblem(const DrawnSystem& drawn, Chance& chance, bool mustSurvive);

  bool usesEntries() const { return kind == Kind::Matrix || kind == Kind::Subclass; }
  // For stock Belos, which needs the listed preconditioner as an object. B and the guess are
  // multiplied by `factor`.
  Teuchos::RCP<LinearProblem> build(const Comm& comm, bool forStock, double factor) const;
  Callbacks callbacks(double factor) const;
  // Collective. The largest error in x̃ of all columns, over that column's largest entry.
  double errorOf(const MultiVector& x, double factor) const;
  std::string describe() const;

  const DrawnSystem& system;
  Rows rows;
  Kind kind;
  Preconditioning preconditioning;
  bool fromTheRight;
  Guess guess;
  int idStride;
  int shuffle;

 private:
  void fitToMethod();
  GlobalOrdinal idOf(int point) const { return 1 + static_cast<GlobalOrdinal>(idStride) * point; }
  int pointOf(GlobalOrdinal id) const { return static_cast<int>((id - 1) / idStride); }
  Teuchos::RCP<const Map> mapOf(Rows layout, const Comm& comm) const;
  Teuchos::RCP<const CrsMatrix> filled(const Teuchos::RCP<CrsMatrix>& matrix,
                                       const Teuchos::RCP<const Map>& domain,
                                       const std::function<double(int, int)>& entry) const;
  Teuchos::RCP<const CrsMatrix> matrixOn(const Teuchos::RCP<const Map>& rowMap,
                                         const Teuchos::RCP<const Map>& domain) const;
  Teuchos::RCP<const Operator> operatorOn(const Teuchos::RCP<const Map>& rowMap,
                                          const Teuchos::RCP<const Map>& domain, Kind as) const;
  Teuchos::RCP<const Operator> preconditionerOn(const Teuchos::RCP<const Map>& map) const;
  Teuchos::RCP<MultiVector> vectorsOn(const Teuchos::RCP<const Map>& map,
                                      const std::function<double(int, int)>& entry) const;
  Teuchos::RCP<MultiVector> rhsOn(const Teuchos::RCP<const Map>& map, double factor) const;
};

}  // namespace ESR::Test
