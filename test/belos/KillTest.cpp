// What an application sees of a failure. Each is launched on its own by failure/scenarios.py.
#include "Fixture.hpp"
#include "cg/src/Ifpack2.hpp"
#include "comm/src/Collectives.hpp"

namespace ESR::Test {
namespace {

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
    op_->apply(x, y, mode, alpha, beta);
  }

 private:
  Teuchos::RCP<const Operator> op_;
};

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
  list->set("Verbosity", Belos::FinalSummary)
      .set("Output Stream", Teuchos::RCP<std::ostream>(output));
  list->sublist("Preconditioner").set("Type", "RELAXATION");
  const auto next = solveLosing(0, RecoveryMethod::Exact).problem;
  EXPECT_EQ(output->str().find("lost rank 0") != std::string::npos, worldRank() == 1);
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

TEST_F(KillSolver, TheCallersIfpack2ObjectIsRebuilt) {
  problem->setRightPrec(buildIfpack2({"RILUK", {}}, matrixIn(*problem), MPI_COMM_WORLD));
  EXPECT_EQ(solveLosing(1, RecoveryMethod::Restart).problem->getLeftPrec(),
            problem->getRightPrec());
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

TEST(KillContext, OneSpareJoinsASolveAndAnotherTheApplication) {
  const Grid grid;
  Teuchos::ParameterList resilience;
  resilience.set("Spare Ranks", 2);
  const auto context = Teuchos::rcp(new Context(MPI_COMM_WORLD, resilience));
  SolMgr solver(Teuchos::null, tightList());
  solver.setContext(context);
  solver.addObserver(std::make_shared<Killer>(1, 30));
  int solves = 0;
  EXPECT_TRUE(context->run([&] {
    if (!context->joinedSolve()) {
      const auto unknownToSpares = Teuchos::parameterList();
      unknownToSpares->sublist("Preconditioner").set("Type", "RILUK");
      unknownToSpares->sublist("Preconditioner")
          .sublist("Parameters")
          .set("fact: iluk level-of-fill", 1);
      solver.setParameters(unknownToSpares);
      solver.setProblem(problemOf(grid, grid.map(context->comm(), Distribution::Contiguous)));
      solver.solve();
    }
    ++solves;
    EXPECT_LT(largestError(*solver.lastOutcome().problem->getLHS()), 1e-7);
    EXPECT_EQ(solver.lastOutcome().ranksEnd, 3);
    for (const Recovery& recovery : solver.lastOutcome().recoveries)
      EXPECT_EQ(recovery.method, RecoveryMethod::Exact);
    dieIf(worldRank() == 0);
  }));
  EXPECT_THAT(context->job().members(), testing::ElementsAre(4, 3, 2));
  EXPECT_EQ(solves, worldRank() == 4 ? 1 : 2);
}

}  // namespace
}  // namespace ESR::Test
