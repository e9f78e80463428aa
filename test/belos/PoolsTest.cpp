// When the pools of a Context and of its solves go, and where they are looked for.
#include "Fixture.hpp"
#include "comm/Collectives.hpp"
#include "linalg/Columns.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

struct PoolCounter final : Observer {
  void entered(Step step) override {
    if (step == Step::SetUp) counts.push_back(std::filesystem::exists(path) ? 1 : 0);
  }
  std::string path;
  std::vector<int> counts;
};

Teuchos::ParameterList poolsIn(const std::string& directory, const char* medium = "File") {
  Teuchos::ParameterList resilience;
  resilience.set("Policy", "Local NVRAM")
      .sublist("NVRAM")
      .set("Directory", directory)
      .set("Medium", medium);
  return resilience;
}

TEST(PoolsOfAContext, AFinishedSolvesPoolsStayUntilACommitHasItsSolution) {
  const Scratch scratch;
  const Grid grid{12};
  const std::string directory = broadcast(MPI_COMM_WORLD, 0, scratch.path);
  const auto context = Teuchos::rcp(new Context(MPI_COMM_WORLD, poolsIn(directory)));
  const auto problem = problemOf(grid, grid.map(context->comm(), Distribution::Contiguous));
  SolMgr solver(problem, tightList());
  Teuchos::RCP<MultiVector> x = problem->getLHS();
  context->keep("x", x);
  const auto counter = std::make_shared<PoolCounter>();
  counter->path = directory + "/esr-1-" + std::to_string(worldRank()) + "-0.pool";
  solver.addObserver(counter);
  solver.setContext(context);
  context->run([&] {
    for (int solves = 0; solves < 2; ++solves) {
      x->putScalar(0);
      solver.solve();
      EXPECT_FALSE(solver.lastOutcome().resumedFromIteration);
    }
  });
  EXPECT_THAT(counter->counts, testing::ElementsAre(0, 1));
  EXPECT_FALSE(std::filesystem::exists(counter->path));
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(PoolsOfAContext, AStopLeavesASnapshotOfTheLastCommitForOtherNodesAndRanks) {
  const Scratch scratch;
  const std::string root = broadcast(MPI_COMM_WORLD, 0, scratch.path);
  for (const bool first : {true, false}) {
    Teuchos::ParameterList resilience = poolsIn(root + (first ? "/here" : "/there"));
    resilience.sublist("NVRAM")
        .set("Snapshot Directory", root + "/shared")
        .set("Snapshot Period", 1000);
    if (first && worldSize() > 1) resilience.set("Policy", "Remote NVRAM").set("Storage Ranks", 1);
    Context context(MPI_COMM_WORLD, resilience);
    Teuchos::RCP<MultiVector> x;
    int step = 0;
    context.keep("x", x);
    context.keep("step", step);
    context.run([&] {
      ASSERT_EQ(context.restore(), !first);
      if (first)
        x = vectorsOf(Grid{12}.map(context.comm(), Distribution::Scattered), 1, exactSolution);
      for (; first && step < 5; ++step) context.commit();
      if (first) context.requestStop();
      EXPECT_EQ(step, 5);
      EXPECT_EQ(x->getGlobalLength(), 144U);
      EXPECT_EQ(largestError(*x), 0);
    });
  }
  EXPECT_TRUE(std::filesystem::is_empty(root + "/shared"));
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(PoolsOfAContext, ACommitIsFoundInTheDirectoriesOfRanksThatAreSparesNow) {
  const Scratch scratch;
  const Grid grid{12};
  Teuchos::ParameterList resilience = poolsIn(scratch.path);
  for (const bool first : {true, false}) {
    Context context(MPI_COMM_WORLD, resilience.set("Spare Ranks", first ? 0 : worldSize() / 2));
    Teuchos::RCP<MultiVector> x;
    context.keep("x", x);
    context.run([&] {
      ASSERT_EQ(context.restore(), !first);
      if (first) x = vectorsOf(grid.map(context.comm(), Distribution::Scattered), 1, exactSolution);
      if (first) context.requestStop();
      EXPECT_EQ(static_cast<int>(x->getGlobalLength()), grid.points());
      EXPECT_EQ(largestError(*x), 0);
    });
  }
  EXPECT_THAT(
      std::vector(std::filesystem::recursive_directory_iterator(scratch.path), {}),
      testing::Each(testing::Truly([](const auto& entry) { return entry.is_directory(); })));
}

struct Stopper final : Observer {
  explicit Stopper(Context& context) : context(context) {}
  void iterated(const Progress& progress) override {
    if (progress.iteration == 7) context.requestStop();
  }
  Context& context;
};

TEST(PoolsOfAContext, WhatAStopSavedInARingResumesUnderANonsymmetricPreconditioner) {
  if (hasDeviceMemory) GTEST_SKIP() << "needs the vectors on the host";
  const Scratch scratch;
  const Grid grid{24};
  Teuchos::ParameterList resilience = poolsIn(scratch.path, "PMDK");
  resilience.sublist("NVRAM").set("Consistency", "Invariant");
  const auto list = tightList();
  list->set("Maximum Iterations", 12).set("Assert Positive Definiteness", false);
  list->sublist("Preconditioner")
      .set("Type", "RELAXATION")
      .sublist("Parameters")
      .set("relaxation: type", "Gauss-Seidel");
  for (const bool first : {true, false}) {
    const auto context = Teuchos::rcp(new Context(MPI_COMM_WORLD, resilience));
    SolMgr solver(problemOf(grid, grid.map(context->comm(), Distribution::Contiguous)), list);
    solver.setContext(context);
    if (first) solver.addObserver(std::make_shared<Stopper>(*context));
    context->run([&] { solver.solve(); });
    const Outcome& outcome = solver.lastOutcome();
    EXPECT_EQ(first ? outcome.savedIteration : outcome.resumedFromIteration, 8);
  }
}

TEST(KillPoolsOfAContext, ASolveThatIsRepeatedAfterADeathResumes) {
  const Scratch scratch;
  const Grid grid{24};
  const auto context = Teuchos::rcp(new Context(
      MPI_COMM_WORLD, poolsIn(broadcast(MPI_COMM_WORLD, 0, scratch.path)).set("Period", 2)));
  SolMgr solver(Teuchos::null, tightList());
  int step = 0;
  context->keep("step", step);
  solver.setContext(context);
  context->run([&] {
    context->restore();
    solver.setProblem(problemOf(grid, grid.map(context->comm(), Distribution::Contiguous)));
    solver.solve();
    dieIf(worldRank() == 2);
    context->job().confirm();
  });
  const Outcome& outcome = solver.lastOutcome();
  EXPECT_GE(outcome.resumedFromIteration.value_or(0), outcome.iterations - 5);
  EXPECT_LT(largestError(*outcome.problem->getLHS()), 1e-7);
  context->comm()->barrier();
}

TEST(KillPoolsOfAContext, PartsOfACommitAreRefusedAfterADeathToo) {
  const Scratch scratch;
  const std::string directory = broadcast(MPI_COMM_WORLD, 0, scratch.path);
  int step = 0;
  {
    Context earlier(MPI_COMM_WORLD, poolsIn(directory));
    earlier.keep("step", step);
    earlier.run([&] {
      earlier.commit();
      earlier.requestStop();
    });
  }
  if (worldRank() == 0) std::filesystem::remove(directory + "/checkpoints/esr-1-1-0.pool");
  Context context(MPI_COMM_WORLD, poolsIn(directory));
  context.keep("step", step);
  EXPECT_TRUE(throwsWith<InvalidInput>("only parts", [&] {
    context.run([&] {
      dieIf(worldRank() == 2);
      context.job().confirm();
      context.restore();
    });
  }));
}

}  // namespace
}  // namespace ESR::Test
