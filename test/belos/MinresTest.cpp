// "ESR MINRES" beside its stock twin.
#include <BelosESRMinresSolMgr.hpp>
#include <BelosMinresSolMgr.hpp>

#include "MethodFixture.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

class MinresSolver : public MethodFixture<Belos::ESRMinresSolMgr> {
 protected:
  using Stock = Belos::MinresSolMgr<Scalar, MultiVector, Operator>;

  // Every tenth row has the opposite sign on its diagonal.
  Teuchos::RCP<const CrsMatrix> indefinite = matrixOf(map, [&](GlobalOrdinal id) {
    Row row = grid.row(id);
    row[id] *= id % 10 == 0 ? -1.5 : 1.1;
    return row;
  });
};

using KillMinres = MinresSolver;

TEST_F(MinresSolver, TakesTheIterationsOfStockBelosOnAnIndefiniteMatrix) {
  for (const auto& [left, right] :
       {std::pair{none, none}, {jacobi, none}, {none, inverse}, {jacobi, jacobi}}) {
    const auto stock = problemWith(indefinite, 1, left, right);
    Stock twin(stock, tightList());
    const auto ours = problemWith(indefinite, 1, left, right);
    EXPECT_EQ(solve(ours), twin.solve());
    EXPECT_NEAR(solver.getNumIters(), twin.getNumIters(), 2);
    EXPECT_LT(distance(*ours, *stock), 1e-7);
  }
  EXPECT_EQ(solver.getValidParameters()->get<double>("Convergence Tolerance"),
            Stock::defaultParameters()->get<double>("Convergence Tolerance"));
}

TEST_F(MinresSolver, AnIndefinitePreconditionerIsNamed) {
  const auto problem = problemWith(indefinite, 2, jacobiIfDefined(indefinite, MPI_COMM_WORLD));
  EXPECT_THROW(solve(problem), Belos::MinresIterateFailure);
  EXPECT_EQ(reason(), "not positive definite");
}

TEST_F(MinresSolver, AnExactGuessStaysAndAToleranceBelowTheRoundingEnds) {
  const auto problem = problemWith(indefinite);
  problem->getLHS()->assign(*vectorsOf(map, 2, exactSolution));
  EXPECT_EQ(solve(problem), Belos::Converged);
  EXPECT_EQ(largestError(*problem->getLHS()), 0);
  list->set("Convergence Tolerance", 1e-19).set("Maximum Iterations", 20000);
  problem->getLHS()->putScalar(0);
  EXPECT_EQ(solve(problem), Belos::Unconverged);
  EXPECT_EQ(reason(), "loss of accuracy");
  EXPECT_LT(largestError(*problem->getLHS()), 1e-12);
}

TEST_F(MinresSolver, AColumnThatHadEndedGoesOnAtAResumeWithALowerTolerance) {
  const Scratch scratch;
  Teuchos::ParameterList& resilience = list->sublist("Resilience");
  resilience.set("Policy", "Local NVRAM").set("Period", 1);
  resilience.sublist("NVRAM")
      .set("Directory", scratch.path)
      .set("Medium", "File")
      .set("Keep Pools", true);
  const auto problem = [&] {
    auto made = problemWith(indefinite);
    made->getLHS()->assign(*vectorsOf(
        map, 2, [](GlobalOrdinal id, int c) { return c * (1 + 1e-3) * exactSolution(id, c); }));
    return made;
  };
  list->set("Implicit Residual Scaling", "Norm of RHS").set("Convergence Tolerance", 1e-4);
  EXPECT_EQ(solve(problem()), Belos::Converged);
  list->set("Convergence Tolerance", 1e-10);
  EXPECT_EQ(solve(problem()), Belos::Converged);
  EXPECT_GT(solver.lastOutcome().resumedFromIteration.value_or(0), 0);
  expectRightAnswer(worldSize());
}

TEST_F(KillMinres, ARecoveryContinuesTheSameRecurrence) {
  const auto log = std::make_shared<ResidualLog>(16);
  solver.addObserver(log);
  list->sublist("Resilience").set("Period", 5);
  solve(problemWith(indefinite, 2, inverse));
  solver.addObserver(std::make_shared<Killer>(2, 8));
  EXPECT_EQ(solve(problemWith(indefinite, 2, inverse)), Belos::Converged);
  EXPECT_EQ(solver.lastOutcome().recoveries.at(0).method, RecoveryMethod::Exact);
  EXPECT_GE(log->compared, 16);
  expectRightAnswer(3);
}

}  // namespace
}  // namespace ESR::Test
