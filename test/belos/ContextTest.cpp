// The application's own data. The Kill suites are launched by failure/scenarios.py.
#include "Fixture.hpp"
#include "comm/Collectives.hpp"
#include "comm/Ulfm.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

class StepKiller final : public Observer {
 public:
  void entered(Step step) override { dieIf(step == fatal); }
  std::optional<Step> fatal;
};

// Several kinds of object on several maps, whose contents all follow from a version number.
class KeptData : public testing::Test {
 protected:
  void open(int spares) {
    context = Teuchos::rcp(new Context(MPI_COMM_WORLD, resilience.set("Spare Ranks", spares)));
    context->keep("version", version);
    context->keep("history", history);
    context->keep("matrix", matrix);
    context->keep("x", x);
    context->keep("other", other);
    context->keep("everywhere", everywhere);
    context->keep("nothing", nothing);
    solver.setContext(context);
    solver.addObserver(killer);
  }

  static auto entriesOf(int number) {
    return [number](GlobalOrdinal id, int c) { return number + exactSolution(id, c); };
  }

  void become(int number) {
    const auto map = x.is_null() ? grid.map(context->comm(), Distribution::Scattered) : x->getMap();
    version = number;
    history.assign(number, 0.5);
    matrix = grid.matrix(map);
    x = vectorsOf(map, 2, entriesOf(number));
    other =
        vectorsOf(Grid{7}.map(context->comm(), Distribution::FirstRankEmpty), 1, entriesOf(number))
            ->getVectorNonConst(0);
    everywhere = vectorsOf(Teuchos::rcp(new Map(5, 0, context->comm(), Tpetra::LocallyReplicated)),
                           1, entriesOf(number));
  }

  void expectVersion(int number) const {
    EXPECT_EQ(version, number);
    EXPECT_EQ(history, std::vector(number, 0.5));
    EXPECT_EQ(largestError(*other, entriesOf(number)), 0);
    EXPECT_EQ(other->getGlobalLength(), 49U);
    EXPECT_EQ(largestError(*everywhere, entriesOf(number)), 0);
    EXPECT_EQ(everywhere->getLocalLength(), 5U);
    EXPECT_TRUE(nothing.is_null());
    EXPECT_EQ(static_cast<int>(x->getGlobalLength()), grid.points());
    EXPECT_TRUE(sameOnThisRank(*x->getMap(), *matrix->getRowMap()));
    const auto product = grid.rhs(x->getMap());
    matrix->apply(*vectorsOf(x->getMap(), 1, exactSolution), *product, Teuchos::NO_TRANS, -1, 1);
    EXPECT_LT(product->getVector(0)->normInf(), 1e-12);
  }

  void solve() {
    const auto problem = Teuchos::rcp(new LinearProblem(matrix, x, grid.rhs(x->getMap(), 2)));
    problem->setProblem();
    solver.setProblem(problem);
    EXPECT_EQ(solver.solve(), Belos::Converged);
  }

  void usePools(const std::string& directory) {
    resilience.set("Policy", "Local NVRAM")
        .sublist("NVRAM")
        .set("Directory", broadcast(MPI_COMM_WORLD, 0, directory))
        .set("Medium", "File");
  }

  Teuchos::ParameterList resilience;
  Grid grid{24, 1, 3};
  int version = 0;
  std::vector<double> history;
  Teuchos::RCP<CrsMatrix> matrix;
  Teuchos::RCP<MultiVector> x, everywhere, nothing;
  Teuchos::RCP<Tpetra::Vector<Scalar>> other;
  Teuchos::RCP<Context> context;
  std::shared_ptr<StepKiller> killer = std::make_shared<StepKiller>();
  SolMgr solver{Teuchos::null, tightList()};
};

using KillKeptData = KeptData;

// The others are in the solve's first collective call, and a spare waits.
TEST_F(KeptData, AnErrorOfOneRankIsThrownOnAll) {
  if (worldSize() == 1 || !Ulfm::enabled()) GTEST_SKIP() << "needs others to interrupt";
  open(1);
  const auto application = [&] {
    become(1);
    if (worldRank() == 0) solver.lastOutcome();
    solve();
  };
  if (context->comm().is_null()) {
    EXPECT_FALSE(context->run(application));
  } else {
    EXPECT_TRUE(throwsWith<Error>("no solve has ended", [&] { context->run(application); }));
  }
}

TEST(WithoutAContext, AnExceptionFromTheLastEventIsThrownOnAll) {
  struct Thrower : Observer {
    void finished(const Progress& /*progress*/) override {
      if (worldRank() == 0) throw std::runtime_error("an observer objects");
    }
  };
  const Grid grid{8};
  const auto comm = asTeuchos(duplicateWorld());
  SolMgr solver(problemOf(grid, grid.map(comm, Distribution::Contiguous)), tightList());
  solver.addObserver(std::make_shared<Thrower>());
  EXPECT_TRUE(throwsWith<std::runtime_error>("an observer", [&] { solver.solve(); }));
}

TEST_F(KeptData, RestoreUndoesAllSinceTheCommit) {
  open(0);
  context->run([&] {
    EXPECT_FALSE(context->restore());
    EXPECT_TRUE(context->changed());
    become(1);
    context->commit();
    become(2);
    EXPECT_FALSE(context->changed());
    EXPECT_TRUE(context->restore());
    EXPECT_TRUE(context->changed());
    expectVersion(1);
    EXPECT_EQ(largestError(*x, entriesOf(1)), 0);

    if (worldRank() == worldSize() - 1) context->requestStop();
    EXPECT_TRUE(context->stopRequested());
    become(3);
  });
  context->run([&] {
    context->restore();
    expectVersion(3);
  });
}

TEST_F(KeptData, OutlivesAStoppedJobAndItsSolvesButNotOneThatFinishes) {
  const Scratch scratch;
  usePools(scratch.path);
  open(0);
  context->run([&] {
    become(2);
    solve();
    context->requestStop();
  });
  solver.setContext(Teuchos::null);
  for (const bool saved : {true, false}) {
    context = Teuchos::null;
    version = 0;
    open(0);
    context->run([&] {
      if (saved) {
        become(5);
        EXPECT_TRUE(throwsWith<InvalidInput>("an earlier job", [&] { context->commit(); }));
      }
      ASSERT_EQ(context->restore(), saved);
      if (!saved) return become(1);
      expectVersion(2);
      EXPECT_LT(largestError(*x), 1e-7);
      matrix = Teuchos::null;
      x = Teuchos::null;
    });
    solver.setContext(Teuchos::null);
  }
}

TEST_F(KeptData, PartsOfACommitWaitForTheRest) {
  if (worldSize() == 1) GTEST_SKIP();
  const Scratch scratch;
  usePools(scratch.path);
  const auto inNewJob = [&](const std::function<void()>& work) {
    solver.setContext(Teuchos::null);
    context = Teuchos::null;
    open(0);
    context->run(work);
  };
  const auto rename = [&](const char* from, const char* to) {
    const std::filesystem::path pools = scratch.path + "/checkpoints";
    if (worldRank() == 0) std::filesystem::rename(pools / from, pools / to);
    MPI_Barrier(MPI_COMM_WORLD);
  };
  inNewJob([&] {
    for (const int number : {1, 2}) {
      become(number);
      context->commit();
    }
    context->requestStop();
  });
  rename("esr-1-1-0.pool", "away");
  EXPECT_TRUE(
      throwsWith<InvalidInput>("only parts", [&] { inNewJob([&] { context->restore(); }); }));
  EXPECT_TRUE(
      throwsWith<InvalidInput>("only parts", [&] { inNewJob([&] { context->commit(); }); }));
  rename("away", "esr-1-1-0.pool");
  inNewJob([&] {
    ASSERT_TRUE(context->restore());
    expectVersion(2);
  });
}

TEST_F(KeptData, BadCallsAreOneErrorOnAllRanksAndLeaveTheLastVersion) {
  open(0);
  EXPECT_TRUE(throwsWith<InvalidInput>("kept already", [&] { context->keep("x", x); }));
  EXPECT_TRUE(throwsWith<InvalidInput>("inside Context::run()", [&] { context->commit(); }));
  context->run([&] {
    EXPECT_TRUE(throwsWith<InvalidInput>("before Context::run()", [&] { context->keep("y", x); }));
    become(1);
    context->commit();
    matrix->resumeFill();
    EXPECT_TRUE(
        throwsWith<InvalidInput>("\"matrix\" is not fill complete", [&] { context->commit(); }));
    matrix->fillComplete();
    nothing = x;
    EXPECT_TRUE(throwsWith<InvalidInput>("shares memory", [&] { context->commit(); }));
    EXPECT_TRUE(worldSize() == 1 || throwsWith<InvalidInput>("needs setContext()", [&] {
                  SolMgr(problemOf(grid, x->getMap()), tightList()).solve();
                }));
    version = worldRank();
    EXPECT_TRUE(worldSize() == 1 ||
                throwsWith<InvalidInput>("ESR: the kept", [&] { context->commit(); }));
    context->restore();
    expectVersion(1);
  });
}

// Ranks 0, 1 and 2 die in turn: in assembly, in the set-up of a solve, and while it is protected.
TEST_F(KillKeptData, AFailureOutsideTheIterationsReturnsAllRanksToOneVersion) {
  open(1);
  context->run([&] {
    if (context->restore()) {
      expectVersion(version);
      EXPECT_EQ(largestError(*x, entriesOf(version)), 0);
      EXPECT_EQ(version, context->job().lost().size() < 3 ? 1 : 2);
    } else {
      become(1);
      context->commit();
    }
    const std::size_t dead = context->job().lost().size();
    become(2);
    dieIf(worldRank() == 0);
    if (worldRank() == 1 && dead == 1) killer->fatal = Step::SetUp;
    if (worldRank() == 2 && dead == 2) killer->fatal = Step::Protect;
    solve();
    EXPECT_LT(largestError(*x), 1e-7);
  });
  EXPECT_THAT(context->job().lost(), testing::ElementsAre(0, 1, 2));
}

// One failure drafts the spare, and the next shrinks the job, both in one solve.
TEST_F(KillKeptData, ARescuedSolveBringsItAlongAndGivesXItsSolution) {
  open(1);
  solver.addObserver(std::make_shared<Killer>(1, 15));
  solver.addObserver(std::make_shared<Killer>(3, 50));
  context->run([&] {
    if (!context->restore()) become(3);
    if (!context->joinedSolve()) {
      context->changed();
      x->putScalar(0);
      solve();
    }
    EXPECT_EQ(solver.lastOutcome().recoveries.size(), 2U);
    EXPECT_TRUE(context->changed());
    expectVersion(3);
    EXPECT_LT(largestError(*x), 1e-7);
    EXPECT_EQ(x->getMap(), solver.lastOutcome().problem->getLHS()->getMap());
    solve();
  });
  EXPECT_THAT(context->job().lost(), testing::ElementsAre(1, 3));
}

// The first failure is in a solve, and the second between two.
TEST_F(KillKeptData, ParityCarriesItThroughTwoFailures) {
  resilience.set("Redundancy", "Parity");
  open(0);
  solver.addObserver(std::make_shared<Killer>(1, 15));
  context->run([&] {
    if (!context->restore()) become(3);
    x->putScalar(0);
    solve();
    expectVersion(3);
    EXPECT_LT(largestError(*x), 1e-7);
    context->commit();
    dieIf(worldRank() == 2);
  });
  EXPECT_THAT(context->job().lost(), testing::ElementsAre(1, 2));
}

TEST_F(KillKeptData, SparesReplaceEveryRankThatCommitted) {
  open(2);
  solver.addObserver(std::make_shared<Killer>(0, 15));
  solver.addObserver(std::make_shared<Killer>(1, 50));
  context->run([&] {
    if (!context->restore()) become(3);
    if (!context->joinedSolve()) {
      x->putScalar(0);
      solve();
    }
    expectVersion(3);
    EXPECT_LT(largestError(*x), 1e-7);
  });
  EXPECT_THAT(context->job().members(), testing::ElementsAre(2, 3));
}

TEST_F(KillKeptData, ComesBackFromThePoolsWhenEveryCopyInRamIsLost) {
  const Scratch scratch;
  usePools(scratch.path);
  open(0);
  context->run([&] {
    if (!context->restore()) become(1 + context->job().epoch());
    context->commit();
    dieIf(worldRank() > 0);
    expectVersion(1);
  });
}

TEST_F(KillKeptData, LosingEveryCopyNamesTheSetting) {
  open(0);
  EXPECT_TRUE(throwsWith<UnrecoverableFailure>("Tolerated Failures = 1", [&] {
    context->run([&] {
      if (!context->restore()) become(1);
      context->commit();
      dieIf(worldRank() % 2 == 0);
    });
  }));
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

TEST(KillContext, AnUncheckedCallThrowsAtTheFirstFailure) {
  Context context(MPI_COMM_WORLD, Teuchos::ParameterList());
  context.run([&] {
    MPI_Comm comm = Teuchos::getRawMpiComm(*context.comm());
    dieIf(worldRank() == 0);
    int ranks = 1;
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm);
    EXPECT_EQ(ranks, 3);
  });
}

}  // namespace
}  // namespace ESR::Test
