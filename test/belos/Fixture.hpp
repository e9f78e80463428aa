#pragma once

#include <BelosESRPCGSolMgr.hpp>

#include "support/Systems.hpp"

namespace ESR::Test {

using SolMgr = Belos::ESRPCGSolMgr<Scalar, MultiVector, Operator>;

class Killer final : public Observer {
 public:
  Killer(int victim, int iteration) : victim_(victim), iteration_(iteration) {}
  void iterated(const Progress& progress) override {
    dieIf(worldRank() == victim_ && progress.iteration == iteration_);
  }

 private:
  int victim_;
  int iteration_;
};

// An operator that ESR can know nothing about.
class Opaque final : public Operator {
 public:
  explicit Opaque(Teuchos::RCP<const Operator> op) : op_(std::move(op)) {}
  Teuchos::RCP<const Map> getDomainMap() const override { return op_->getDomainMap(); }
  Teuchos::RCP<const Map> getRangeMap() const override { return op_->getRangeMap(); }
  void apply(const MultiVector& x, MultiVector& y, Teuchos::ETransp mode, Scalar alpha,
             Scalar beta) const override {
    dieIf(--applicationsLeft == 0);
    op_->apply(x, y, mode, alpha, beta);
  }

  mutable int applicationsLeft = -1;

 private:
  Teuchos::RCP<const Operator> op_;
};

inline Teuchos::RCP<LinearProblem> problemOf(const Teuchos::RCP<const Operator>& matrix,
                                             const Teuchos::RCP<const MultiVector>& b) {
  const auto x = Teuchos::rcp(new MultiVector(b->getMap(), b->getNumVectors()));
  auto problem = Teuchos::rcp(new LinearProblem(matrix, x, b));
  problem->setProblem();
  return problem;
}

inline Teuchos::RCP<LinearProblem> problemOf(const Grid& grid, const Teuchos::RCP<const Map>& map,
                                             int width = 1) {
  return problemOf(grid.matrix(map), grid.rhs(map, width));
}

inline Teuchos::RCP<const CrsMatrix> matrixIn(const LinearProblem& problem) {
  return Teuchos::rcp_dynamic_cast<const CrsMatrix>(problem.getOperator(), true);
}

inline Teuchos::RCP<Teuchos::ParameterList> tightList() {
  auto list = Teuchos::parameterList();
  list->set("Convergence Tolerance", 1e-10);
  return list;
}

// D⁻¹ + D⁻¹ (D − A) D⁻¹ / 2: an approximate inverse that is positive definite.
inline Teuchos::RCP<const CrsMatrix> approximateInverse(const Grid& grid,
                                                        const Teuchos::RCP<const Map>& map) {
  return matrixOf(map, [&](GlobalOrdinal id) {
    Row row = grid.row(id);
    const double diagonal = row[id];
    for (auto& [column, value] : row) {
      value = column == id ? 1 / diagonal : -value / (2 * diagonal * grid.row(column)[column]);
    }
    return row;
  });
}

}  // namespace ESR::Test
