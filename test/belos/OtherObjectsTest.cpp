// Matrices that are no CrsMatrix, and MueLu as applications set it up.
#include <Ifpack2_LocalFilter.hpp>
#include <Ifpack2_Relaxation.hpp>
#include <Tpetra_BlockCrsMatrix.hpp>

#include "Fixture.hpp"
#include "linalg/PointMatrix.hpp"
#include "linalg/Views.hpp"
#include "solver/MueLu.hpp"

namespace ESR::Test {
namespace {

using BlockMatrix = Tpetra::BlockCrsMatrix<Scalar>;

// The least that ESR needs of a RowMatrix. Ifpack2's own filter would drop the other ranks'
// columns.
class OnlyRows final : public Ifpack2::LocalFilter<RowMatrix> {
 public:
  explicit OnlyRows(const Teuchos::RCP<const CrsMatrix>& matrix)
      : LocalFilter(matrix), matrix_(matrix) {}

  Teuchos::RCP<const Map> getRowMap() const override { return matrix_->getRowMap(); }
  Teuchos::RCP<const Map> getColMap() const override { return matrix_->getColMap(); }
  Teuchos::RCP<const Map> getDomainMap() const override { return matrix_->getDomainMap(); }
  Teuchos::RCP<const Map> getRangeMap() const override { return matrix_->getRangeMap(); }
  std::size_t getNumEntriesInLocalRow(int row) const override {
    return matrix_->getNumEntriesInLocalRow(row);
  }
  void getLocalRowCopy(int row, nonconst_local_inds_host_view_type& columns,
                       nonconst_values_host_view_type& values, std::size_t& count) const override {
    matrix_->getLocalRowCopy(row, columns, values, count);
  }
  void apply(const MultiVector& x, MultiVector& y, Teuchos::ETransp mode, Scalar alpha,
             Scalar beta) const override {
    matrix_->apply(x, y, mode, alpha, beta);
  }

 private:
  Teuchos::RCP<const CrsMatrix> matrix_;
};

class KillOtherObjects : public testing::Test {
 protected:
  KillOtherObjects() { list->sublist("Resilience").set("Continue After Failure", true); }

  // The grid's matrix, with each entry times a block that is not symmetric.
  Teuchos::RCP<BlockMatrix> blockMatrix(const Teuchos::RCP<const Map>& nodes) const {
    const auto points = grid.matrix(nodes);
    auto matrix = Teuchos::rcp(new BlockMatrix(*points->getCrsGraph(), 3));
    for (int row = 0; row < localRows(*nodes); ++row) {
      for (const auto& [id, value] : grid.row(nodes->getGlobalElement(row))) {
        const int column = points->getColMap()->getLocalElement(id);
        const std::array block{2 * value, value / 3, 0.0, 0.0, value, 0.0, value / 5, 0.0, value};
        matrix->replaceLocalValues(row, &column, block.data(), 1);
      }
    }
    return matrix;
  }

  static Teuchos::RCP<LinearProblem> problemFor(const Teuchos::RCP<const Operator>& op) {
    const auto rhs = Teuchos::rcp(new MultiVector(op->getRangeMap(), 1));
    op->apply(*vectorsOf(op->getDomainMap(), 1, exactSolution), *rhs);
    return problemOf(op, rhs);
  }

  const Outcome& solve(const Teuchos::RCP<LinearProblem>& problem, int victim, int iteration) {
    problem->setProblem();
    solver = makeSolver("ESR GMRES");
    solver->setParameters(list);
    solver->setProblem(problem);
    solver->addObserver(std::make_shared<Killer>(victim, iteration));
    EXPECT_EQ(solver->solve(), Belos::Converged);
    const Outcome& outcome = solver->lastOutcome();
    EXPECT_EQ(outcome.recoveries.size(), victim < 0 ? 0U : 1U);
    EXPECT_LT(largestError(*outcome.problem->getLHS()), 1e-6);
    return outcome;
  }

  static Teuchos::ParameterList repartitioning() {
    Teuchos::ParameterList parameters;
    parameters.set("coarse: max size", 30).set("repartition: enable", true);
    parameters.set("repartition: start level", 1).set("repartition: min rows per proc", 120);
    return parameters.set("cycle type", "W");
  }

  Teuchos::RCP<MultiVector> coordinatesOn(const Teuchos::RCP<const Map>& map) const {
    return vectorsOf(map, 2, [&](GlobalOrdinal id, int axis) {
      return static_cast<double>(axis == 0 ? id % grid.side : id / grid.side);
    });
  }

  // Two kills, the second in a solve of what the first has left.
  void expectMultigridThroughout(const Teuchos::RCP<LinearProblem>& problem) {
    const int undisturbed = solve(problem, -1, 0).iterations;
    auto next = problem;
    for (const int victim : {0, 2}) {
      next->getLHS()->putScalar(0);
      if (list->isSublist("Preconditioner")) {
        next->setRightPrec(Teuchos::null);
        list->sublist("Preconditioner")
            .sublist("Parameters")
            .sublist("user data")
            .set("Coordinates", coordinatesOn(next->getLHS()->getMap()));
      }
      const Outcome& outcome = solve(next, victim, 4);
      EXPECT_LE(outcome.iterations, undisturbed + 8);
      next = outcome.problem;
    }
  }

  Grid grid{48};
  Comm plain = Teuchos::rcp(new Teuchos::MpiComm<int>(MPI_COMM_WORLD));
  Teuchos::RCP<Teuchos::ParameterList> list = tightList();
  Teuchos::RCP<SolverBase> solver;
};

TEST_F(KillOtherObjects, ABlockMatrixComesBackWithWholeBlocksAndItsRelaxation) {
  grid = {16, 1, 3};
  const auto matrix = blockMatrix(grid.map(plain, Distribution::Scattered));
  const auto relaxation = Teuchos::rcp(new Ifpack2::Relaxation<RowMatrix>(matrix));
  relaxation->compute();
  const auto problem = problemFor(matrix);
  problem->setRightPrec(relaxation);
  const Outcome& outcome = solve(problem, 1, 20);
  EXPECT_EQ(outcome.recoveries.at(0).method, RecoveryMethod::Exact);
  const auto op = outcome.problem->getOperator();
  EXPECT_EQ(blockSizeOf(*op), 3);
  const auto residual = problemFor(op)->getRHS()->getVector(0);
  Tpetra::Vector<Scalar> gap(*residual, Teuchos::Copy);
  gap.update(1, *outcome.problem->getRHS(), -1);
  EXPECT_LT(gap.normInf(), 1e-13);
}

TEST_F(KillOtherObjects, AnyRowMatrixIsProtectedAndMayHaveAListedPreconditioner) {
  const auto matrix = grid.matrix(grid.map(plain, Distribution::Contiguous));
  list->sublist("Preconditioner").set("Type", "RELAXATION");
  const Outcome& outcome = solve(problemFor(Teuchos::rcp(new OnlyRows(matrix))), 3, 20);
  EXPECT_EQ(outcome.recoveries.at(0).method, RecoveryMethod::Exact);
}

TEST_F(KillOtherObjects, OwnMueLuIsRebuiltWithItsRepartitioning) {
  if (!hasMueLu()) GTEST_SKIP();
  const auto map = grid.map(plain, Distribution::Contiguous);
  const auto problem = problemOf(grid, map);
  problem->setRightPrec(buildMueLu(repartitioning(), {coordinatesOn(map), {}}, matrixIn(*problem)));
  expectMultigridThroughout(problem);
}

TEST_F(KillOtherObjects, MueLuFromTheListMayRepartition) {
  if (!hasMueLu()) GTEST_SKIP();
  const auto map = grid.map(plain, Distribution::Contiguous);
  list->sublist("Preconditioner").set("Type", "MueLu").sublist("Parameters") = repartitioning();
  list->sublist("Preconditioner")
      .sublist("Parameters")
      .sublist("user data")
      .set("Coordinates", coordinatesOn(map));
  expectMultigridThroughout(problemOf(grid, map));
}

}  // namespace
}  // namespace ESR::Test
