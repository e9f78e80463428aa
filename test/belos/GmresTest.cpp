// "ESR GMRES" beside its stock twins.
#include <BelosBlockGmresSolMgr.hpp>
#include <BelosESRGmresSolMgr.hpp>
#include <BelosPseudoBlockGmresSolMgr.hpp>

#include "MethodFixture.hpp"

namespace ESR::Test {
namespace {

// Another operator in each application.
Teuchos::RCP<const Operator> changing(const Teuchos::RCP<const Operator>& one,
                                      const Teuchos::RCP<const Operator>& other) {
  return operatorOf(one->getDomainMap(),
                    [one, other, calls = 0](const MultiVector& x, MultiVector& y) mutable {
                      (++calls % 3 == 0 ? one : other)->apply(x, y);
                    });
}

class GmresSolver : public MethodFixture<Belos::ESRGmresSolMgr> {
 protected:
  using Stock = Belos::PseudoBlockGmresSolMgr<Scalar, MultiVector, Operator>;

  GmresSolver() { list->set("Num Blocks", 30).set("Maximum Restarts", 100); }

  // Solves with both, and expects the same end after as many iterations.
  template <class Twin = Stock>
  void expectAsStock(const Teuchos::RCP<const Operator>& left,
                     const Teuchos::RCP<const Operator>& right) {
    const auto stock = problemWith(matrix, 1, left, right);
    Twin twin(stock, Teuchos::parameterList(*list));
    const auto ours = problemWith(matrix, 1, left, right);
    EXPECT_EQ(solve(ours), twin.solve());
    EXPECT_EQ(solver.getNumIters(), twin.getNumIters());
    EXPECT_EQ(solver.isLOADetected(), twin.isLOADetected());
    EXPECT_LT(distance(*ours, *stock), 1e-8);
    if (solver.lastOutcome().converged) {
      EXPECT_NEAR(solver.achievedTol() / twin.achievedTol(), 1, 1e-3);
    }
  }

  // The shift by one row, for which no cycle shorter than the matrix gains anything.
  Teuchos::RCP<LinearProblem> shift() const {
    return problemOf(
        matrixOf(map, [&](GlobalOrdinal id) { return Row{{(id + 1) % grid.points(), 1}}; }),
        vectorsOf(map, 1, [](GlobalOrdinal id, int) { return id == 0 ? 1 : 0; }));
  }
};

using KillGmres = GmresSolver;

TEST_F(GmresSolver, EndsAsStockBelosDoesWithPreconditionersOnEitherSideOrBoth) {
  for (const auto& left : {none, jacobi, inverse}) {
    for (const auto& right : {none, jacobi, inverse}) expectAsStock(left, right);
  }
}

TEST_F(GmresSolver, EndsAsStockBelosDoesUnderEachScalingAndLimit) {
  list->set("User Defined Residual Scaling", 500.0);
  for (const char* scaling : {"Norm of Initial Residual", "None", "User Provided"}) {
    list->set("Implicit Residual Scaling", scaling).set("Explicit Residual Scaling", "Norm of RHS");
    expectAsStock(jacobi, none);
    list->set("Explicit Residual Scaling", scaling);
    expectAsStock(jacobi, none);
  }
  list->set("Maximum Iterations", 41);
  expectAsStock(none, inverse);
  EXPECT_EQ(reason(), "maximum iterations");
  list->set("Num Blocks", 4).set("Maximum Restarts", 2);
  expectAsStock(none, inverse);
  EXPECT_EQ(reason(), "maximum restarts");
  EXPECT_EQ(solver.getNumIters(), 12);
}

TEST_F(GmresSolver, TheFlexibleFormTakesAPreconditionerThatChanges) {
  list->set("Flexible Gmres", true);
  expectAsStock<Belos::BlockGmresSolMgr<Scalar, MultiVector, Operator>>(none, inverse);
  const auto problem = problemWith(matrix, 2, none, changing(jacobi, inverse));
  EXPECT_EQ(solve(problem), Belos::Converged);
  EXPECT_LT(largestError(*problem->getLHS()), 1e-6);
  EXPECT_THROW(solve(problemWith(matrix, 1, jacobi, none)), InvalidInput);
}

TEST_F(GmresSolver, ThePlainFormDoesNotPassThatOffAsConverged) {
  list->set("Num Blocks", 400);
  EXPECT_EQ(solve(problemWith(matrix, 1, none, changing(jacobi, inverse))), Belos::Unconverged);
  EXPECT_EQ(reason(), "loss of accuracy");
  EXPECT_TRUE(solver.isLOADetected());
  EXPECT_GT(solver.achievedTol(), 1e-10);
}

TEST_F(GmresSolver, AToleranceBelowTheRoundingIsALossOfAccuracy) {
  list->set("Convergence Tolerance", 1e-18).set("Maximum Iterations", 3000);
  const auto problem = problemWith(matrix, 1, none, inverse);
  EXPECT_EQ(solve(problem), Belos::Unconverged);
  EXPECT_TRUE(solver.isLOADetected());
  EXPECT_LT(largestError(*problem->getLHS()), 1e-11);
}

TEST_F(GmresSolver, ColumnsThatEndAtDifferentStepsAreEachRight) {
  const auto expected = [](GlobalOrdinal id, int c) { return c == 1 ? 0 : exactSolution(id, c); };
  const auto b = Teuchos::rcp(new MultiVector(map, 3));
  matrix->apply(*vectorsOf(map, 3, expected), *b);
  const auto problem = problemOf(Teuchos::rcp(new Opaque(matrix)), b);
  problem->getLHS()->assign(*vectorsOf(
      map, 3, [&](GlobalOrdinal id, int c) { return c == 2 && id > 0 ? expected(id, c) : 0; }));
  problem->setLeftPrec(inverse);
  list->set("Implicit Residual Scaling", "Norm of RHS");
  EXPECT_EQ(solve(problem), Belos::Converged);
  EXPECT_LT(largestError(*problem->getLHS(), expected), 1e-6);
}

// The second column's estimate meets the tolerance at once, but its b − A x does not.
TEST_F(GmresSolver, NoColumnWaitsForAnother) {
  list->set("Implicit Residual Scaling", "None");
  const auto iterationsFor = [&](const std::vector<double>& factors) {
    const auto b = Teuchos::rcp(new MultiVector(map, factors.size()));
    matrix->apply(
        *vectorsOf(map, static_cast<int>(factors.size()),
                   [&](GlobalOrdinal id, int c) { return factors[c] * exactSolution(id, 0); }),
        *b);
    const auto problem = problemOf(matrix, b);
    problem->setLeftPrec(jacobi);
    EXPECT_EQ(solve(problem), Belos::Converged);
    return solver.getNumIters();
  };
  const int slowest = std::max(iterationsFor({1}), iterationsFor({0x1p-60}));
  EXPECT_EQ(iterationsFor({1, 0x1p-60}), slowest);
}

TEST_F(GmresSolver, EachWayToEndHasItsReason) {
  const auto twoValues = matrixOf(map, [](GlobalOrdinal id) { return Row{{id, id % 2 + 2}}; });
  EXPECT_EQ(solve(problemWith(twoValues)), Belos::Converged);
  EXPECT_EQ(solver.getNumIters(), 2);

  EXPECT_EQ(solve(shift()), Belos::Unconverged);
  EXPECT_EQ(reason(), "stagnation");
  EXPECT_EQ(solver.getNumIters(), 30);

  const auto first = vectorsOf(map, 1, [](GlobalOrdinal id, int) { return id == 0 ? 1 : 0; });
  const auto withFirst = [&](double value) {
    return matrixOf(map, [&](GlobalOrdinal id) { return Row{{id, id == 0 ? value : 1}}; });
  };
  EXPECT_EQ(solve(problemOf(withFirst(0), first)), Belos::Unconverged);
  EXPECT_EQ(reason(), "breakdown");

  // No double times 237 is 1.
  list->set("Convergence Tolerance", 0.0);
  EXPECT_EQ(solve(problemOf(withFirst(237), first)), Belos::Unconverged);
  EXPECT_EQ(reason(), "happy breakdown");

  try {
    EXPECT_EQ(solve(problemOf(withFirst(std::nan("")), first)), Belos::Unconverged);
  } catch (const Belos::StatusTestError&) {  // NOLINT(bugprone-empty-catch): before Trilinos 16
  }
  EXPECT_EQ(reason(), "not a number");
}

TEST_F(GmresSolver, TheMatrixMayBeOfAnySize) {
  solve(problemWith(matrix, 1));
  const int usual = solver.getNumIters();
  for (const double factor : {0x1p-600, 0x1p600}) {
    const auto problem = problemWith(convection(factor), 1);
    EXPECT_EQ(solve(problem), Belos::Converged);
    EXPECT_NEAR(solver.getNumIters(), usual, 1);
    EXPECT_LT(largestError(*problem->getLHS()), 1e-6);
  }
}

TEST_F(GmresSolver, ItsParametersHaveBelosDefaultsAndAreChecked) {
  const auto ours = solver.getValidParameters();
  const auto stock = Stock().getValidParameters();
  for (const char* name : {"Num Blocks", "Maximum Restarts", "Maximum Iterations"})
    EXPECT_EQ(ours->get<int>(name), stock->get<int>(name)) << name;
  for (const char* name : {"Implicit Residual Scaling", "Explicit Residual Scaling"})
    EXPECT_EQ(ours->get<std::string>(name), stock->get<std::string>(name)) << name;
  solver.setParameters(Teuchos::parameterList(*stock));
  for (const char* name : {"DGKS", "ICGS", "IMGS"})
    solver.setParameters(Teuchos::parameterList(list->set("Orthogonalization", name)));
  EXPECT_THROW(solver.setParameters(Teuchos::parameterList(list->set("Orthogonalization", "QR"))),
               InvalidInput);
  list->set("Orthogonalization", "ICGS").set("Num Blocks", 0);
  EXPECT_THROW(solver.setParameters(list), InvalidInput);
}

// Sets a counter, once, at the end of an iteration.
struct Countdown final : Observer {
  Countdown(int& variable, int at, int from) : counter(variable), iteration(at), start(from) {}
  void iterated(const Progress& progress) override {
    if (progress.iteration == iteration && start > 0) counter = std::exchange(start, 0);
  }
  int& counter;
  int iteration;
  int start;
};

// At the end of a cycle, just after it, and within one; each time on one rank fewer.
TEST_F(KillGmres, TheSolveGoesOnFromWhereEachRankDied) {
  const auto log = std::make_shared<ResidualLog>(100);
  solver.addObserver(log);
  solve(problemWith(matrix, 2, inverse, none));
  const int undisturbed = solver.getNumIters();
  for (const auto& [rank, iteration] : {std::pair{0, 30}, {3, 61}, {2, 85}})
    solver.addObserver(std::make_shared<Killer>(rank, iteration));
  EXPECT_EQ(solve(problemWith(matrix, 2, inverse, none)), Belos::Converged);
  expectRightAnswer(1);
  EXPECT_GE(log->compared, 100);
  EXPECT_EQ(solver.getNumIters(), undisturbed);
  EXPECT_LE(solver.lastOutcome().repeatedIterations, 3);
  for (const Recovery& recovery : solver.lastOutcome().recoveries)
    EXPECT_EQ(recovery.method, RecoveryMethod::Exact);
}

TEST_F(KillGmres, APreconditionerThatChangesRestartsFromAnXWithinThePeriod) {
  list->set("Flexible Gmres", true).sublist("Resilience").set("Period", 4);
  Callbacks callbacks;
  callbacks.preconditioner = [&](const Teuchos::RCP<const CrsMatrix>& rebuilt) {
    return changing(approximateInverse(grid, rebuilt->getRowMap()),
                    jacobiIfDefined(rebuilt, rawComm(*rebuilt->getComm())));
  };
  solver.setCallbacks(callbacks);
  solver.addObserver(std::make_shared<Killer>(2, 27));
  EXPECT_EQ(solve(problemWith(matrix, 2, none, changing(jacobi, inverse))), Belos::Converged);
  expectRightAnswer(3);
  EXPECT_EQ(solver.lastOutcome().recoveries.at(0).method, RecoveryMethod::Restart);
  EXPECT_EQ(solver.lastOutcome().recoveries.at(0).resumedAt, 24);
}

// Jacobi stands in for it, and is 1e15 times as large.
TEST_F(KillGmres, ALeftPreconditionerThatIsLostDoesNotMoveTheTolerance) {
  const auto tiny = operatorOf(map, [&](const MultiVector& x, MultiVector& y) {
    jacobi->apply(x, y, Teuchos::NO_TRANS, 1e-15, 0);
  });
  solve(problemWith(matrix, 2, tiny));
  const int undisturbed = solver.getNumIters();
  solver.addObserver(std::make_shared<Killer>(2, 35));
  EXPECT_EQ(solve(problemWith(matrix, 2, tiny)), Belos::Converged);
  EXPECT_NEAR(solver.getNumIters(), undisturbed, 2);
  expectRightAnswer(3);
}

// The survivors have by then freed the end of the basis, and no later generation stands.
TEST_F(KillGmres, ADeathInTheFirstProductOfACycleRepeatsNothing) {
  int products = 0;
  const auto fatal = operatorOf(map, [&](const MultiVector& x, MultiVector& y) {
    if (--products == 0 && map->getComm()->getRank() == 2) std::raise(SIGKILL);
    matrix->apply(x, y);
  });
  Callbacks callbacks;
  callbacks.matrixFree = [&](const Teuchos::RCP<const Map>& rows) {
    return MatrixFreeSystem{convection(1, rows), Teuchos::null};
  };
  solve(problemWith(fatal));
  const int undisturbed = solver.getNumIters();
  solver.setCallbacks(callbacks);
  solver.addObserver(std::make_shared<Countdown>(products, 60, 2));
  EXPECT_EQ(solve(problemWith(fatal)), Belos::Converged);
  expectRightAnswer(3);
  EXPECT_EQ(solver.lastOutcome().recoveries.at(0).method, RecoveryMethod::Exact);
  EXPECT_EQ(solver.lastOutcome().recoveries.at(0).resumedAt, 60);
  EXPECT_EQ(solver.getNumIters(), undisturbed);
}

// A wrong product leaves a basis that the relation cannot give again.
TEST_F(KillGmres, ABasisThatFailsItsCheckHasItsCycleRepeated) {
  int products = 0;
  const auto faulty = operatorOf(map, [&](const MultiVector& x, MultiVector& y) {
    matrix->apply(x, y);
    if (--products == 0) y.scale(1.001);
  });
  Callbacks callbacks;
  callbacks.matrixFree = [&](const Teuchos::RCP<const Map>& rows) {
    return MatrixFreeSystem{convection(1, rows), Teuchos::null};
  };
  solve(problemWith(faulty));
  const int undisturbed = solver.getNumIters();
  solver.setCallbacks(callbacks);
  solver.addObserver(std::make_shared<Countdown>(products, 35, 1));
  solver.addObserver(std::make_shared<Killer>(2, 45));
  EXPECT_EQ(solve(problemWith(faulty)), Belos::Converged);
  expectRightAnswer(3);
  EXPECT_EQ(solver.lastOutcome().recoveries.at(0).method, RecoveryMethod::Exact);
  EXPECT_EQ(solver.lastOutcome().recoveries.at(0).resumedAt, 30);
  EXPECT_EQ(solver.getNumIters(), undisturbed);
}

}  // namespace
}  // namespace ESR::Test
