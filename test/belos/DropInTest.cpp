// Problems on which a solver can differ from stock Belos without showing it in its residual.
#include <BelosPseudoBlockCGSolMgr.hpp>

#include "Fixture.hpp"
#include "linalg/Columns.hpp"
#include "linalg/Matrices.hpp"
#include "solver/Ifpack2.hpp"

namespace ESR::Test {
namespace {

struct ShiftedMatrix final : CrsMatrix {
  explicit ShiftedMatrix(const CrsMatrix& entries) : CrsMatrix(entries) {}
  void apply(const MultiVector& x, MultiVector& y, Teuchos::ETransp mode, Scalar alpha,
             Scalar beta) const override {
    CrsMatrix::apply(x, y, mode, alpha, beta);
    y.update(alpha / 4, x, 1);
  }
};

class DropIn : public testing::Test {
 protected:
  struct End {
    std::string how;
    int iterations;
    Teuchos::RCP<MultiVector> x;
  };

  End endOf(SolverManager& manager, const MultiVector& guess) {
    problem->getLHS()->assign(guess);
    problem->setProblem();
    manager.setProblem(problem);
    manager.setParameters(Teuchos::parameterList(*list));
    std::string how;
    try {
      how = manager.solve() == Belos::Converged ? "converged" : "unconverged";
    } catch (const Belos::CGIterateFailure&) {
      how = "indefinite";
    } catch (const Belos::StatusTestError&) {
      how = "NaN";
    }
    return {how, manager.getNumIters(),
            Teuchos::rcp(new MultiVector(*problem->getLHS(), Teuchos::Copy))};
  }

  // Returns how both ended.
  std::string expectStocksAnswer() {
    list->set("Output Stream", Teuchos::RCP<std::ostream>(new std::ostringstream));
    const MultiVector guess(*problem->getLHS(), Teuchos::Copy);
    Belos::PseudoBlockCGSolMgr<Scalar, MultiVector, Operator> stock;
    const End expected = endOf(stock, guess);
    const End ours = endOf(solver, guess);
    EXPECT_EQ(ours.how, expected.how);
    if (expected.how == "indefinite" || expected.how == "NaN") return expected.how;
    EXPECT_NEAR(ours.iterations, expected.iterations, expected.iterations > 0 ? 1 : 0);
    ours.x->update(-1, *expected.x, 1);
    EXPECT_LT(largestError(*ours.x, [](GlobalOrdinal, int) { return 0; }), 1e-7);
    return expected.how;
  }

  Teuchos::RCP<CrsMatrix> matrixTimes(double factor) const {
    return matrixOf(map, [&](GlobalOrdinal id) {
      Row row = grid.row(id);
      for (auto& [column, value] : row) value *= factor;
      return row;
    });
  }

  Teuchos::RCP<MultiVector> rhsTimes(double factor, int width = 1) const {
    auto b = grid.rhs(map, width);
    b->scale(factor);
    return b;
  }

  void preconditionWithJacobi() {
    problem->setLeftPrec(
        buildIfpack2(PreconditionerSpec::jacobi(), matrixIn(*problem), MPI_COMM_WORLD));
  }

  Grid grid{12};
  Teuchos::RCP<const Map> map = grid.map(worldComm(), Distribution::Contiguous);
  Teuchos::RCP<LinearProblem> problem = problemOf(grid, map);
  Teuchos::RCP<Teuchos::ParameterList> list = tightList();
  SolMgr solver;
};

TEST_F(DropIn, ASubclassIsSolvedForWhatItApplies) {
  problem = problemOf(Teuchos::rcp(new ShiftedMatrix(*grid.matrix(map))), grid.rhs(map));
  EXPECT_EQ(expectStocksAnswer(), "converged");
  list->sublist("Preconditioner").set("Type", "RELAXATION");
  const auto expected = endOf(solver, MultiVector(map, 1)).x;
  MultiVector residual(*problem->getRHS(), Teuchos::Copy);
  problem->getOperator()->apply(*expected, residual, Teuchos::NO_TRANS, -1, 1);
  EXPECT_LT(residual.getVector(0)->normInf(), 1e-8);
}

TEST_F(DropIn, ALocallyReplicatedMapIsSolvedOnEachRank) {
  problem = problemOf(
      grid, Teuchos::rcp(new Map(grid.points(), 0, worldComm(), Tpetra::LocallyReplicated)));
  list->set("Implicit Residual Scaling", "None");
  EXPECT_EQ(expectStocksAnswer(), "converged");
  EXPECT_EQ(solver.lastOutcome().rows, grid.points());
}

TEST_F(DropIn, TheOldNameOfTheScalingWinsUntilALaterCallGivesTheNew) {
  problem = problemOf(grid.matrix(map), rhsTimes(1e-4));
  list->set("Convergence Tolerance", 1e-6).set("Implicit Residual Scaling", "Norm of RHS");
  list->set("Residual Scaling", "None");
  expectStocksAnswer();
  const int absolute = solver.getNumIters();
  list->remove("Residual Scaling");
  EXPECT_GT(endOf(solver, MultiVector(map, 1)).iterations, absolute + 5);
}

TEST_F(DropIn, AnExactGuessTakesNoIteration) {
  const auto b = Teuchos::rcp(new MultiVector(map, 2));
  problem = problemOf(grid.matrix(map), b);
  problem->getLHS()->assign(*vectorsOf(map, 2, exactSolution));
  problem->getOperator()->apply(*problem->getLHS(), *b);
  EXPECT_EQ(expectStocksAnswer(), "converged");
  EXPECT_EQ(solver.getNumIters(), 0);
}

TEST_F(DropIn, TheUsersFirstResidualCountsButNotOneThatIsOutOfDate) {
  const auto b = rhsTimes(3);
  problem = problemOf(grid.matrix(map), b);
  b->assign(*grid.rhs(map));
  SolMgr(problem, list).solve();
  EXPECT_LT(largestError(*problem->getLHS()), 1e-7);

  problem = problemOf(grid, map);
  problem->setInitResVec(rhsTimes(3));
  EXPECT_EQ(expectStocksAnswer(), "converged");
}

TEST_F(DropIn, ANegativeDefiniteSystemIsSolvedWhereStockSolvesIt) {
  problem = problemOf(matrixTimes(-1), rhsTimes(-1));
  EXPECT_EQ(expectStocksAnswer(), "indefinite");
  preconditionWithJacobi();
  EXPECT_EQ(expectStocksAnswer(), "converged");
  problem = problemOf(matrixTimes(-1), rhsTimes(-1, 2));
  preconditionWithJacobi();
  EXPECT_EQ(expectStocksAnswer(), "indefinite");
}

TEST_F(DropIn, NotANumberLeavesXAsStockDoes) {
  problem = problemOf(grid.matrix(map), rhsTimes(std::nan("")));
  problem->getLHS()->putScalar(1);
  EXPECT_EQ(expectStocksAnswer(), belosThrowsOnNaN ? "NaN" : "unconverged");
  EXPECT_EQ(problem->getLHS()->getVector(0)->normInf(), belosThrowsOnNaN ? 1 : 0);
}

TEST_F(DropIn, NotANumberInTheMatrixIsSeenEvenWhenZeroWouldSolveIt) {
  problem = problemOf(matrixTimes(std::nan("")), rhsTimes(0));
  EXPECT_EQ(expectStocksAnswer(), belosThrowsOnNaN ? "NaN" : "unconverged");
}

TEST_F(DropIn, AToleranceOfZeroDoesNotBlameTheMatrix) {
  list->set("Convergence Tolerance", 0.0).set("Maximum Iterations", 10000);
  list->sublist("Resilience").set("Check Period", 50);
  for (const double size : {1e-30, 1.0, 1e30}) {
    for (const bool jacobi : {false, true}) {
      problem = problemOf(matrixTimes(size), rhsTimes(size));
      if (jacobi) preconditionWithJacobi();
      const End end = endOf(solver, MultiVector(map, 1));
      EXPECT_EQ(end.how, "converged") << size;
      EXPECT_LT(largestError(*end.x), 1e-12);
      EXPECT_THAT(solver.lastOutcome().corruptions, testing::IsEmpty());
    }
  }
}

TEST_F(DropIn, SizesWhoseSquaresAreOutOfRangeAreSolvedAndMeasured) {
  for (const auto& [ofA, ofX] :
       {std::pair{1.0, 1e-170}, {1.0, 1e170}, {1e-170, 1.0}, {1e170, 1.0}}) {
    problem = problemOf(matrixTimes(ofA), rhsTimes(ofA * ofX));
    const End end = endOf(solver, MultiVector(map, 1));
    EXPECT_EQ(end.how, "converged");
    end.x->scale(1 / ofX);
    EXPECT_LT(largestError(*end.x), 1e-7);
    EXPECT_THAT(solver.lastOutcome().trueRelativeResidual,
                testing::AllOf(testing::Gt(1e-13), testing::Lt(1e-10)));
  }
}

TEST_F(DropIn, ASolutionThatNoDoubleHoldsShowsInTheOutcome) {
  problem = problemOf(matrixTimes(1e-200), rhsTimes(1e200));
  EXPECT_NE(endOf(solver, MultiVector(map, 1)).how, "converged");
  EXPECT_EQ(solver.lastOutcome().reason, StopReason::NotANumber);
  // Zero is the nearest double, and a field that decays must be able to get there.
  problem = problemOf(matrixTimes(1e200), rhsTimes(1e-200));
  EXPECT_EQ(endOf(solver, MultiVector(map, 1)).how, "converged");
  EXPECT_EQ(solver.lastOutcome().trueRelativeResidual, 1);
}

// Spoils the product of one iteration, as a fault in the processor would.
struct Glitch final : Observer {
  void iterated(const Progress& progress) override {
    if (worldRank() == 0 && (progress.iteration == 7 || progress.iteration == 8))
      matrix->getLocalMatrixHost().values(0) *= progress.iteration == 7 ? 4 : 0.25;
  }
  Teuchos::RCP<const CrsMatrix> matrix;
};

using KillDropIn = DropIn;

TEST_F(KillDropIn, TheGenerationAfterAFailedAuditRecoversExactly) {
  list->set("Private Matrix Copy", false);
  list->sublist("Resilience")
      .set("Continue After Failure", true)
      .set("Protected State", "Directions")
      .set("Period", 5)
      .set("Check Period", 5);
  const auto glitch = std::make_shared<Glitch>();
  glitch->matrix = matrixIn(*problem);
  solver.addObserver(glitch);
  solver.addObserver(std::make_shared<Killer>(2, hasDeviceMemory ? 14 : 12));
  EXPECT_EQ(endOf(solver, MultiVector(map, 1)).how, "converged");
  const Outcome& outcome = solver.lastOutcome();
  EXPECT_THAT(outcome.corruptions, testing::ElementsAre(10));
  EXPECT_EQ(outcome.recoveries.at(0).resumedAt, 10);
  EXPECT_EQ(outcome.recoveries.at(0).method, RecoveryMethod::Exact);
  EXPECT_LT(largestError(*outcome.problem->getLHS()), 1e-7);
}

}  // namespace
}  // namespace ESR::Test
