// Solves that never return after a failure, and solves inside other code.
#include "Fixture.hpp"
#include "comm/Collectives.hpp"
#include "linalg/OperatorProduct.hpp"
#include "linalg/Views.hpp"

namespace ESR::Test {
namespace {

class KillReentry : public testing::Test {
 protected:
  void open(bool reenter, int spares = 0) {
    Teuchos::ParameterList resilience;
    resilience.set("Re-enter After Failure", reenter).set("Spare Ranks", spares);
    context = Teuchos::rcp(new Context(MPI_COMM_WORLD, resilience));
    context->keep("u", u, "step", step);
  }

  void run(const std::function<void()>& body) {
    context->run([&] {
      ++entries;
      if (!context->restore())
        u = Teuchos::rcp(new MultiVector(grid.map(context->comm(), Distribution::Contiguous), 1));
      body();
    });
  }

  // With a solver of its own, for `load` times the exact solution. Returns the iterations.
  int solve(double load, int victim = -1, const Teuchos::RCP<const Operator>& preconditioner = {}) {
    const auto rhs = grid.rhs(u->getMap());
    rhs->scale(load);
    const auto problem = problemOf(grid.matrix(u->getMap()), rhs);
    problem->setLeftPrec(preconditioner);
    problem->setProblem();
    SolMgr solver(problem, tightList());
    solver.setContext(context);
    solver.addObserver(std::make_shared<Killer>(victim, 40));
    EXPECT_EQ(solver.solve(), Belos::Converged);
    EXPECT_FALSE(solver.lastOutcome().communicatorChanged);
    u->update(1 / load, *problem->getLHS(), 0);
    EXPECT_LT(largestError(*u), 1e-7);
    return solver.getNumIters();
  }

  // The commit is the application's, so the step goes back although a solve began after it changed.
  void expectRescueOfSecondSolve(int spares) {
    open(true, spares);
    run([&] {
      EXPECT_EQ(step, 0);
      context->commit();
      ++step;
      EXPECT_GT(solve(1), 100);
      EXPECT_LE(solve(2, 1), 2);
      EXPECT_GT(solve(2), 100);
    });
    EXPECT_EQ(context->comm()->getSize(), worldSize() - 1);
  }

  Grid grid;
  Teuchos::RCP<MultiVector> u;
  int step = 0;
  int entries = 0;
  Teuchos::RCP<Context> context;
};

TEST_F(KillReentry, TheRescuedWorkGoesToTheSameSystemAlone) {
  expectRescueOfSecondSolve(0);
  EXPECT_EQ(entries, 2);
}

TEST_F(KillReentry, ASpareHelpsASolverThatItNeverMade) {
  expectRescueOfSecondSolve(1);
}

TEST_F(KillReentry, EachSolveCommitsUntilTheApplicationDoes) {
  open(true);
  run([&] {
    EXPECT_EQ(step, entries == 1 ? 0 : 1);
    for (; step < 2; ++step) solve(1 + step, step == 1 ? 0 : -1);
  });
}

TEST_F(KillReentry, ASolveAtTheStartUpIsNotSkipped) {
  open(true);
  context->run([&] {
    if (!context->restore()) {
      u = Teuchos::rcp(new MultiVector(grid.map(context->comm(), Distribution::Contiguous), 1));
      solve(1, 1);
    }
    context->commit();
    EXPECT_LT(largestError(*u), 1e-7);
  });
}

TEST_F(KillReentry, ASpareThatAnInnerSolveDraftsJoinsTheOuterOneToo) {
  open(true, 1);
  run([&] {
    context->commit();
    const auto problem = problemOf(grid, u->getMap());
    problem->setRightPrec(operatorOf(u->getMap(), [&](const MultiVector& r, MultiVector& z) {
      SolMgr inner(problemOf(problem->getOperator(), Teuchos::rcpFromRef(r)), tightList());
      inner.setContext(context);
      inner.addObserver(std::make_shared<Killer>(1, 30));
      inner.solve();
      z.assign(*inner.getProblem().getLHS());
    }));
    problem->setProblem();
    const auto outer = makeSolver("ESR GMRES");
    outer->setContext(context);
    outer->setParameters(Teuchos::parameterList(tightList()->set("Flexible Gmres", true)));
    outer->setProblem(problem);
    EXPECT_EQ(outer->solve(), Belos::Converged);
    EXPECT_LT(largestError(*problem->getLHS()), 1e-7);
  });
}

TEST_F(KillReentry, APreconditionerThatIsLostIsLeftToTheApplication) {
  open(true);
  run([&] {
    const auto opaque = Teuchos::rcp(new Opaque(approximateInverse(grid, u->getMap())));
    const int rest = solve(1, 2, opaque);
    EXPECT_GT(rest, 2);
    EXPECT_LT(rest, solve(-1, -1, opaque));
  });
}

TEST_F(KillReentry, CodeThatCatchesEverythingCannotCommitOrFinish) {
  open(true);
  run([&] {
    EXPECT_EQ(step, 0);
    try {
      solve(1, 3);
    } catch (...) {
      step = -1;
    }
    context->commit();
  });
  EXPECT_EQ(entries, 2);
}

TEST_F(KillReentry, AnExceptionAfterARescuedSolveStartsAgainButARealOneStays) {
  open(false);
  SolMgr solver(Teuchos::null, tightList());
  solver.setContext(context);
  solver.addObserver(std::make_shared<Killer>(0, 5));
  EXPECT_TRUE(throwsWith<std::runtime_error>("a real one", [&] {
    run([&] {
      const auto problem = problemOf(grid, u->getMap());
      solver.setProblem(problem);
      solver.solve();
      problem->getLHS()->getVector(0)->norm2();
      if (worldRank() == 2) throw std::runtime_error("a real one");
    });
  }));
  EXPECT_EQ(entries, 2);
}

// The launcher of this test looks at the status, and at what was said.
TEST_F(KillReentry, OneRankAbortsAndAnotherDiesAfterTheEnd) {
  open(false);
  run([&] {
    context->commit();
    if (worldRank() == 1) std::abort();
    context->comm()->barrier();
  });
  dieIf(worldRank() == 3);
}

}  // namespace
}  // namespace ESR::Test
