// What an application sees of a failure. Each is launched on its own by failure/scenarios.py.
#include "Fixture.hpp"
#include "comm/Collectives.hpp"
#include "solver/Ifpack2.hpp"
#include "solver/Multigrid.hpp"

namespace ESR::Test {
namespace {

class KillSolver : public testing::Test {
 protected:
  KillSolver() { resilience.set("Continue After Failure", true).set("Period", 5); }

  // Solves without a failure and then with one, and checks the second outcome.
  const Outcome& solveLosing(int victim, RecoveryMethod method) {
    solver.setParameters(list);
    solver.setProblem(problem);
    solver.solve();
    const int failureFree = solver.getNumIters();
    problem->getLHS()->putScalar(0);
    solver.addObserver(std::make_shared<Killer>(victim, failureFree / 2));
    EXPECT_EQ(solver.solve(), Belos::Converged);

    const Outcome& outcome = solver.lastOutcome();
    expectWholeSolution(outcome);
    EXPECT_EQ(outcome.recoveries.size(), 1U);
    EXPECT_EQ(outcome.recoveries.at(0).method, method);
    EXPECT_THAT(outcome.recoveries.at(0).failedRanks, testing::ElementsAre(victim));
    if (method == RecoveryMethod::Exact) {
      EXPECT_NEAR(outcome.iterations, failureFree, 0.03 * failureFree + 2);
    }
    return outcome;
  }

  void expectWholeSolution(const Outcome& outcome) const {
    const MultiVector& x = *outcome.problem->getLHS();
    EXPECT_TRUE(outcome.communicatorChanged);
    EXPECT_EQ(x.getMap()->getComm()->getSize(), 3);
    EXPECT_EQ(static_cast<int>(x.getGlobalLength()), grid.points());
    EXPECT_LT(largestError(x), 1e-7);
    EXPECT_LT(largestError(*problem->getLHS()), 1e-7);
    EXPECT_LE(outcome.trueRelativeResidual, 2e-10);
  }

  Grid grid{40, 1, 3};
  Teuchos::RCP<const Map> map = grid.map(worldComm(), Distribution::Scattered);
  Teuchos::RCP<LinearProblem> problem = problemOf(grid, map, 2);
  Teuchos::RCP<Teuchos::ParameterList> list = tightList();
  Teuchos::ParameterList& resilience = list->sublist("Resilience");
  SolMgr solver;
};

TEST_F(KillSolver, AnUnpreparedCallerGetsAnExceptionThatCarriesTheSolution) {
  resilience.remove("Continue After Failure");
  solver.setParameters(list);
  solver.setProblem(problem);
  solver.addObserver(std::make_shared<Killer>(0, 12));
  try {
    solver.solve();
    FAIL() << "a partial X was passed off as the solution";
  } catch (const CommunicatorChanged& changed) {
    expectWholeSolution(changed.outcome());
  }
  EXPECT_TRUE(throwsWith<InvalidInput>("revoked", [&] { solver.solve(); }));
}

TEST_F(KillSolver, TheOutcomesProblemSolvesAgainAndSurvivesAgain) {
  const auto output = Teuchos::rcp(new std::ostringstream);
  list->set("Verbosity", Belos::FinalSummary + Belos::TimingDetails)
      .set("Output Stream", Teuchos::RCP<std::ostream>(output));
  list->sublist("Preconditioner").set("Type", "RELAXATION");
  const auto next = solveLosing(0, RecoveryMethod::Exact).problem;
  EXPECT_EQ(output->str().find("lost rank 0") != std::string::npos, worldRank() == 1);
  const std::string afterLoss =
      output->str().substr(std::min(output->str().size(), output->str().find("lost")));
  EXPECT_EQ(afterLoss.find("total solve time") != std::string::npos, worldRank() == 1);
  next->getLHS()->putScalar(0);
  next->setProblem();
  solver.setProblem(next);
  solver.addObserver(std::make_shared<Killer>(2, 7));
  EXPECT_EQ(solver.solve(), Belos::Converged);
  EXPECT_EQ(solver.lastOutcome().ranksEnd, 2);
  EXPECT_LT(largestError(*solver.lastOutcome().problem->getLHS()), 1e-7);
}

TEST_F(KillSolver, DirectionsWithAPreconditionerGivenAsAMatrix) {
  resilience.set("Protected State", "Directions");
  problem->setLeftPrec(approximateInverse(grid, map));
  solveLosing(1, RecoveryMethod::Exact);
}

TEST_F(KillSolver, TheRowMapDiffersFromTheDomainMap) {
  const auto domain = grid.map(worldComm(), Distribution::Contiguous);
  problem = problemOf(
      matrixOf(map, [&](GlobalOrdinal id) { return grid.row(id); }, domain), grid.rhs(domain));
  solveLosing(3, RecoveryMethod::Exact);
}

TEST_F(KillSolver, ARankWithoutRowsAdoptsSome) {
  problem = problemOf(grid, grid.map(worldComm(), Distribution::FirstRankEmpty));
  EXPECT_GT(solveLosing(2, RecoveryMethod::Exact).problem->getLHS()->getLocalLength(), 500U);
}

TEST_F(KillSolver, OneColumnHasConvergedBefore) {
  const auto b = grid.rhs(map, 2);
  b->getVectorNonConst(0)->scale(1e-7);
  problem = problemOf(grid.matrix(map), b);
  list->set("Implicit Residual Scaling", "None");
  solver.setParameters(list);
  solver.setProblem(problem);
  solver.addObserver(std::make_shared<Killer>(1, 100));
  EXPECT_EQ(solver.solve(), Belos::Converged);
  EXPECT_EQ(solver.lastOutcome().recoveries.at(0).method, RecoveryMethod::Exact);
  EXPECT_LT(largestError(
                *solver.lastOutcome().problem->getLHS(),
                [](GlobalOrdinal id, int c) { return exactSolution(id, c) * (c == 0 ? 1e-7 : 1); }),
            1e-8);
}

TEST_F(KillSolver, ASolverOnAnotherCommunicatorIsNotDisturbed) {
  const Comm half = worldComm()->split(worldRank() / 2, 0);
  solver.setParameters(list);
  solver.setProblem(problemOf(grid, grid.map(half, Distribution::Contiguous)));
  worldComm()->barrier();
  solver.addObserver(std::make_shared<Killer>(0, 30));
  for (int round = 0; round < (worldRank() < 2 ? 1 : 20); ++round) {
    EXPECT_EQ(solver.solve(), Belos::Converged);
    EXPECT_EQ(solver.lastOutcome().communicatorChanged, worldRank() == 1);
    EXPECT_LT(largestError(*solver.lastOutcome().problem->getLHS()), 1e-7);
    solver.getProblem().getLHS()->putScalar(0);
  }
}

TEST_F(KillSolver, TheCallersIfpack2ObjectIsRebuilt) {
  problem->setRightPrec(buildIfpack2({"RILUK", {}}, matrixIn(*problem), MPI_COMM_WORLD));
  EXPECT_EQ(solveLosing(1, RecoveryMethod::Restart).problem->getLeftPrec(),
            problem->getRightPrec());
}

TEST_F(KillSolver, TheCallersChebyshevStaysTheSameOperator) {
  PreconditionerSpec spec{"CHEBYSHEV", {}};
  spec.parameters.set("chebyshev: degree", 3).set("chebyshev: ratio eigenvalue", 20.0);
  problem->setLeftPrec(buildIfpack2(spec, matrixIn(*problem), MPI_COMM_WORLD));
  list->set("Estimate Condition Number", true);
  SolMgr undisturbed(problem, list);
  undisturbed.solve();
  problem->getLHS()->putScalar(0);
  const Outcome& outcome = solveLosing(0, RecoveryMethod::Exact);
  EXPECT_EQ(problem->getLeftPrec()->getDomainMap()->getComm()->getSize(), 3);
  EXPECT_NEAR(outcome.conditionEstimate / undisturbed.getConditionEstimate(), 1, 1e-6);
}

TEST_F(KillSolver, InsideAPreconditionerOnItsOwnCommunicator) {
  const auto inner = grid.map(worldComm()->duplicate(), Distribution::Scattered);
  const auto preconditioner = Teuchos::rcp(new Opaque(approximateInverse(grid, inner)));
  if (worldRank() == 2) preconditioner->applicationsLeft = 20;
  problem->setLeftPrec(preconditioner);
  solver.setParameters(list);
  solver.setProblem(problem);
  EXPECT_EQ(solver.solve(), Belos::Converged);
  expectWholeSolution(solver.lastOutcome());
}

TEST_F(KillSolver, MueLusGeometryMovesWithTheRows) {
  if (!hasMueLu()) GTEST_SKIP() << "needs MueLu";
  grid = {60, 0, 1};
  map = grid.map(worldComm(), Distribution::Contiguous);
  problem = problemOf(grid, map);
  const auto place = [&](GlobalOrdinal id, int axis) {
    return static_cast<double>(axis == 0 ? id % grid.side : id / grid.side);
  };
  const auto geometryIn = [](Teuchos::ParameterList& all) -> Teuchos::ParameterList& {
    return all.sublist("Preconditioner").sublist("Parameters").sublist("user data");
  };
  list->sublist("Preconditioner")
      .set("Type", "MueLu")
      .sublist("Parameters")
      .set("aggregation: drop scheme", "distance laplacian")
      .set("aggregation: drop tol", 0.01)
      .set("coarse: max size", 100);
  geometryIn(*list)
      .set("Coordinates", vectorsOf(map, 2, place))
      .set("Nullspace", vectorsOf(map, 1, [](GlobalOrdinal, int) { return 2.0; }));
  const auto next = solveLosing(1, RecoveryMethod::Restart).problem;

  Teuchos::ParameterList current = *solver.getCurrentParameters();
  const auto moved = geometryIn(current).get<Teuchos::RCP<MultiVector>>("Coordinates");
  EXPECT_EQ(moved->getLocalLength(), next->getLHS()->getLocalLength());
  EXPECT_EQ(largestError(*moved, place), 0);
  solver.setProblem(problemOf(next->getOperator(), next->getRHS()));
  EXPECT_EQ(solver.solve(), Belos::Converged);
}

TEST_F(KillSolver, AMatrixFreeOperatorIsRebuiltByItsCallback) {
  const auto operators = [&](const Teuchos::RCP<const Map>& rows) {
    return MatrixFreeSystem{Teuchos::rcp(new Opaque(grid.matrix(rows))),
                            Teuchos::rcp(new Opaque(approximateInverse(grid, rows)))};
  };
  problem = problemOf(operators(map).op, grid.rhs(map, 2));
  problem->setLeftPrec(operators(map).preconditioner);
  solver.setCallbacks({nullptr, nullptr, operators});
  solveLosing(2, RecoveryMethod::Exact);
}

TEST_F(KillSolver, ValuesChangedInPlaceAreNeverRestoredStale) {
  const auto matrix = grid.matrix(map);
  const auto b = grid.rhs(map, 2);
  problem = problemOf(matrix, b);
  const auto swapFactor = [&](double factor) {
    matrix->resumeFill();
    matrix->scale(factor);
    matrix->fillComplete();
    b->scale(factor);
  };
  swapFactor(0.5);
  solver.setParameters(list);
  solver.setProblem(problem);
  solver.solve();
  swapFactor(2);
  problem->getLHS()->putScalar(0);
  solveLosing(3, RecoveryMethod::Exact);
}

TEST_F(KillSolver, OtherColumnsInRowsOfTheSameLengthsAreNeverRestoredStale) {
  const auto mirrored = matrixOf(map, [&](GlobalOrdinal id) {
    Row row;
    for (const auto& [column, value] : grid.row(id))
      row[column == id ? id : grid.id(0) + grid.id(grid.points() - 1) - column] =
          column == id ? value : 0;
    return row;
  });
  solver.setParameters(list);
  solver.setProblem(problemOf(mirrored, grid.rhs(map, 2)));
  solver.solve();
  solveLosing(3, RecoveryMethod::Exact);
}

TEST_F(KillSolver, AnUnknownPreconditionerGivesWayToJacobi) {
  problem->setLeftPrec(Teuchos::rcp(new Opaque(approximateInverse(grid, map))));
  solveLosing(1, RecoveryMethod::Restart);
}

TEST_F(KillSolver, CallbacksRebuildTheSystemAndThePreconditioner) {
  resilience.set("Static Data", "Callback");
  problem->setLeftPrec(Teuchos::rcp(new Opaque(approximateInverse(grid, map))));
  solver.setCallbacks(
      {[&](const auto& rows) { return LinearSystem{grid.matrix(rows), grid.rhs(rows, 2)}; },
       [&](const auto& matrix) {
         return Teuchos::rcp(new Opaque(approximateInverse(grid, matrix->getRowMap())));
       }});
  solveLosing(1, RecoveryMethod::Exact);
}

TEST_F(KillSolver, ACallbackThatGivesAnotherSystemIsCaught) {
  resilience.set("Static Data", "Callback");
  solver.setCallbacks({[&](const auto& rows) {
                         return LinearSystem{grid.matrix(rows), vectorsOf(rows, 2, exactSolution)};
                       },
                       nullptr});
  EXPECT_TRUE(throwsWith<UnrecoverableFailure>("another A or b",
                                               [&] { solveLosing(1, RecoveryMethod::Exact); }));
}

}  // namespace
}  // namespace ESR::Test
