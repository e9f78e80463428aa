// What the tests of the methods other than CG share.
#pragma once

#include "Fixture.hpp"
#include "linalg/OperatorProduct.hpp"
#include "linalg/Views.hpp"
#include "solver/Ifpack2.hpp"

namespace ESR::Test {

// Expects a second solve to have the first one's residuals, up to an iteration.
struct ResidualLog final : Observer {
  explicit ResidualLog(int until) : last(until) {}
  void iterated(const Progress& progress) override {
    const auto [first, isNew] = residuals.emplace(progress.iteration, progress.residual);
    if (isNew || progress.iteration > last) return;
    EXPECT_NEAR(progress.residual / first->second, 1, 1e-6);
    ++compared;
  }
  int last;
  std::map<int, double> residuals;
  int compared = 0;
};

template <template <class, class, class> class Solver>
class MethodFixture : public testing::Test {
 protected:
  using Op = Teuchos::RCP<const Operator>;

  MethodFixture() { list->sublist("Resilience").set("Continue After Failure", true); }

  // Diffusion with a drift toward the higher rows.
  Teuchos::RCP<const CrsMatrix> convection(double factor = 1,
                                           const Teuchos::RCP<const Map>& rows = {}) const {
    return matrixOf(rows.is_null() ? map : rows, [&](GlobalOrdinal id) {
      Row row = grid.row(id);
      for (auto& [column, value] : row)
        value *= factor * (column < id ? 1.05 : column > id ? 0.95 : 1.001);
      return row;
    });
  }

  Teuchos::RCP<LinearProblem> problemWith(const Op& op, int width = 2, const Op& left = {},
                                          const Op& right = {}) const {
    const auto b = Teuchos::rcp(new MultiVector(map, width));
    op->apply(*vectorsOf(map, width, exactSolution), *b);
    const auto problem = problemOf(op, b);
    problem->setLeftPrec(left);
    problem->setRightPrec(right);
    problem->setProblem();
    return problem;
  }

  Belos::ReturnType solve(const Teuchos::RCP<LinearProblem>& problem) {
    problem->setProblem();
    solver.setParameters(list);
    solver.setProblem(problem);
    return solver.solve();
  }

  std::string reason() const { return nameOf(solver.lastOutcome().reason); }

  // Between their X, over this rank's rows.
  static double distance(const LinearProblem& one, const LinearProblem& other) {
    MultiVector difference(*one.getLHS(), Teuchos::Copy);
    difference.update(-1, *other.getLHS(), 1);
    return largestError(difference, [](GlobalOrdinal, int) { return 0.0; });
  }

  void expectRightAnswer(int survivors) const {
    const Outcome& outcome = solver.lastOutcome();
    EXPECT_LT(largestError(*outcome.problem->getLHS()), 1e-6);
    EXPECT_EQ(outcome.ranksEnd, survivors);
    EXPECT_LE(outcome.trueRelativeResidual, 1.5e-10);
  }

  Grid grid{30};
  Teuchos::RCP<const Map> map = grid.map(worldComm(), Distribution::Scattered);
  Teuchos::RCP<const CrsMatrix> matrix = convection();
  Op none;
  Op jacobi = buildIfpack2(PreconditionerSpec::jacobi(), matrix, MPI_COMM_WORLD);
  Op inverse = approximateInverse(grid, map);
  Teuchos::RCP<Teuchos::ParameterList> list = tightList();
  Solver<Scalar, MultiVector, Operator> solver;
};

}  // namespace ESR::Test
