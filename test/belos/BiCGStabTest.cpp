// "ESR BiCGStab" beside its stock twin.
#include <BelosBiCGStabSolMgr.hpp>
#include <BelosESRBiCGStabSolMgr.hpp>
#include <BelosSolverFactory.hpp>

#include "MethodFixture.hpp"

namespace ESR::Test {
namespace {

using BiCGStabSolver = MethodFixture<Belos::ESRBiCGStabSolMgr>;
using KillBiCGStab = BiCGStabSolver;

TEST_F(BiCGStabSolver, HasTheIteratesOfStockBelosWithAPreconditionerFromEitherSide) {
  list->set("Maximum Iterations", 8);
  for (const auto& preconditioner : {none, jacobi, inverse}) {
    const auto stock = problemWith(matrix);
    stock->setRightPrec(preconditioner);
    stock->setProblem();
    Belos::BiCGStabSolMgr<Scalar, MultiVector, Operator>(stock, Teuchos::parameterList(*list))
        .solve();
    for (const bool left : {false, true}) {
      const auto ours = problemWith(matrix);
      left ? ours->setLeftPrec(preconditioner) : ours->setRightPrec(preconditioner);
      EXPECT_EQ(solve(ours), Belos::Unconverged);
      ours->getLHS()->update(-1, *stock->getLHS(), 1);
      EXPECT_LT(largestError(*ours->getLHS(), [](GlobalOrdinal, int) { return 0.0; }), 1e-9);
    }
  }
}

TEST_F(BiCGStabSolver, TheFactoryMakesItForAMatrixFreeOperatorAndAColumnOfZeros) {
  registerSolver();
  const auto made =
      Belos::SolverFactory<Scalar, MultiVector, Operator>().create("ESR BiCGStab", list);
  EXPECT_EQ(made->clone()->description(), "Belos::ESRBiCGStabSolMgr");
  const auto b = Teuchos::rcp(new MultiVector(*problemWith(matrix)->getRHS(), Teuchos::Copy));
  b->getVectorNonConst(0)->putScalar(0);
  const auto problem = problemOf(Teuchos::rcp(new Opaque(matrix)), b);
  made->setProblem(problem);
  EXPECT_EQ(made->solve(), Belos::Converged);
  EXPECT_LE(lastOutcome(made).trueRelativeResidual, 1.5e-10);
  EXPECT_LT(largestError(*problem->getLHS(),
                         [](GlobalOrdinal id, int c) { return c * exactSolution(id, c); }),
            1e-6);
}

TEST_F(BiCGStabSolver, ASkewSymmetricMatrixIsABreakdownThatLeavesTheGuess) {
  const auto problem = problemWith(
      matrixOf(map, [](GlobalOrdinal id) { return Row{{id ^ 1, id % 2 == 0 ? 1 : -1}}; }));
  EXPECT_EQ(solve(problem), Belos::Unconverged);
  EXPECT_STREQ(nameOf(solver.lastOutcome().reason), "breakdown");
  EXPECT_EQ(solver.lastOutcome().trueRelativeResidual, 1);
}

// After one step the residual is 0 wherever b is not, and with it ρ.
TEST_F(BiCGStabSolver, StartsAnewWhenOnlyDirichletRowsAreLoaded) {
  const auto isFixed = [&](GlobalOrdinal id) { return id < grid.side; };
  const auto fixed =
      matrixOf(map, [&](GlobalOrdinal id) { return isFixed(id) ? Row{{id, 1}} : grid.row(id); });
  EXPECT_EQ(
      solve(problemOf(
          fixed, vectorsOf(map, 1, [&](GlobalOrdinal id, int) { return isFixed(id) ? 1 : 0; }))),
      Belos::Converged);
  EXPECT_LE(solver.lastOutcome().trueRelativeResidual, 1.5e-10);
}

TEST_F(BiCGStabSolver, AGuessSoLargeThatTheResidualDriftsStillGivesTheTolerance) {
  const auto problem = problemWith(matrix);
  problem->getLHS()->putScalar(1e11);
  list->set("Implicit Residual Scaling", "Norm of RHS").set("Maximum Iterations", 5000);
  EXPECT_EQ(solve(problem), Belos::Converged);
  EXPECT_LE(solver.lastOutcome().trueRelativeResidual, 1.5e-10);
}

TEST_F(BiCGStabSolver, APenaltyRowDoesNotHideThatDriftInTheOthers) {
  const auto penalised =
      matrixOf(map, [&](GlobalOrdinal id) { return id == 0 ? Row{{id, 0x1p100}} : grid.row(id); });
  const auto problem = problemWith(penalised);
  problem->getLHS()->assign(*vectorsOf(
      map, 2, [](GlobalOrdinal id, int c) { return id == 0 ? exactSolution(id, c) : 1e11; }));
  list->set("Implicit Residual Scaling", "None").set("Maximum Iterations", 5000);
  EXPECT_EQ(solve(problem), Belos::Converged);
  EXPECT_LT(largestError(*problem->getLHS()), 1e-7);
}

TEST_F(BiCGStabSolver, TheIdentityTakesOneStepAndAToleranceOfZeroEnds) {
  EXPECT_EQ(solve(problemWith(matrixOf(map, [](GlobalOrdinal id) { return Row{{id, 2}}; }))),
            Belos::Converged);
  EXPECT_EQ(solver.getNumIters(), 1);
  list->set("Convergence Tolerance", 0.0).set("Maximum Iterations", 20000);
  const auto problem = problemWith(matrix, 1);
  EXPECT_EQ(solve(problem), Belos::Converged);
  EXPECT_LT(largestError(*problem->getLHS()), 1e-10);
}

TEST_F(KillBiCGStab, ARecoveryContinuesTheSameRecurrence) {
  const auto log = std::make_shared<ResidualLog>(16);
  solver.addObserver(log);
  list->sublist("Resilience").set("Continue After Failure", true).set("Period", 5);
  const auto problem = problemWith(matrix);
  problem->setLeftPrec(approximateInverse(grid, map));
  solve(problem);
  problem->getLHS()->putScalar(0);
  solver.addObserver(std::make_shared<Killer>(2, 8));
  EXPECT_EQ(solve(problem), Belos::Converged);
  EXPECT_EQ(solver.lastOutcome().recoveries.at(0).method, RecoveryMethod::Exact);
  EXPECT_GE(log->compared, 16);
  EXPECT_LT(largestError(*solver.lastOutcome().problem->getLHS()), 1e-6);
  EXPECT_EQ(solver.lastOutcome().ranksEnd, 3);
  EXPECT_LE(solver.lastOutcome().trueRelativeResidual, 1.5e-10);
}

// Jacobi cannot stand in for a preconditioner that is lost.
TEST_F(KillBiCGStab, AZeroOnTheDiagonal) {
  const auto saddle = matrixOf(map, [&](GlobalOrdinal id) {
    Row row = grid.row(id);
    if (id < 2) row = Row{{1 - id, 4}};
    return row;
  });
  const auto problem = problemWith(saddle);
  problem->setRightPrec(Teuchos::rcp(new Opaque(approximateInverse(grid, map))));
  list->set("Maximum Iterations", 5000).sublist("Resilience").set("Continue After Failure", true);
  solver.addObserver(std::make_shared<Killer>(2, 8));
  EXPECT_EQ(solve(problem), Belos::Converged);
  EXPECT_LT(largestError(*solver.lastOutcome().problem->getLHS()), 1e-6);
  EXPECT_EQ(solver.lastOutcome().ranksEnd, 3);
  EXPECT_LE(solver.lastOutcome().trueRelativeResidual, 1.5e-10);
}

}  // namespace
}  // namespace ESR::Test
