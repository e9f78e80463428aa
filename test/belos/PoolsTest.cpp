// When the pools of a Context and of its solves go, and where they are looked for.
#include "Fixture.hpp"
#include "comm/src/Collectives.hpp"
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

TEST(PoolsOfAContext, AFinishedSolvesPoolsStayUntilACommitHasItsSolution) {
  const Scratch scratch;
  const Grid grid{12};
  const std::string directory = broadcast(MPI_COMM_WORLD, 0, scratch.path);
  Teuchos::ParameterList resilience;
  resilience.set("Policy", "Local NVRAM")
      .sublist("NVRAM")
      .set("Directory", directory)
      .set("Medium", "File");
  const auto context = Teuchos::rcp(new Context(MPI_COMM_WORLD, resilience));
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

TEST(PoolsOfAContext, ACommitIsFoundInTheDirectoriesOfRanksThatAreSparesNow) {
  const Scratch scratch;
  const Grid grid{12};
  Teuchos::ParameterList resilience;
  resilience.set("Policy", "Local NVRAM")
      .sublist("NVRAM")
      .set("Directory", scratch.path)
      .set("Medium", "File");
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

}  // namespace
}  // namespace ESR::Test
