// A method that the library has never heard of, with a vector that is kept but not saved.
#include "Fixture.hpp"
#include "solver/Solve.hpp"

namespace ESR::Test {
namespace {

// x += P r. Its residual follows from x, so only x is saved.
class Richardson final : public Iteration {
 public:
  static const Method& method() {
    static const Method schema{"Richardson",
                               "generation of a test",
                               false,
                               {{"u"}, {"defect", Method::Saved::Never}},
                               -1,
                               1,
                               {},
                               [](const Operands& given) -> std::unique_ptr<Iteration> {
                                 return std::make_unique<Richardson>(given);
                               }};
    return schema;
  }

  using Iteration::Iteration;

  bool reconstruct(const State& state, const LostRows& /*lost*/) override {
    setResidual(state);
    return true;
  }
  PerColumn measure(const State& state) override {
    return dots(comm, state.residual(), state.residual(), rows);
  }
  bool preconditionerMatches(const State& /*state*/) override { return true; }
  bool vectorsMatch(const State& /*state*/, double /*relative*/) override { return true; }

 private:
  void start(State& state) override {
    state.scalars.measure = measure(state);
    state.scalars.residualNorm = norms(comm, state.residual(), rows);
  }

  std::optional<StopReason> step(State& state, const Stopping& /*stopping*/,
                                 IterationHooks& hooks) override {
    PerColumn none;
    if (!sumWithRiders(none, state, hooks)) return StopReason::StopRequested;
    const Slot& now = state.vectors();
    const Slot& next = state.moveToUnpinnedSlot();
    for (int row = 0; row < rows; ++row)
      next[0](row, 0) = now[0](row, 0) + (*preconditioner.diagonal)(row, 0) * now[1](row, 0);
    setResidual(state);
    start(state);
    return std::nullopt;
  }

  void setResidual(const State& state) const {
    product.apply(state.solution(), state.residual());
    for (int row = 0; row < rows; ++row)
      state.residual()(row, 0) = (*rhs)(row, 0) - state.residual()(row, 0);
  }
};

class Schema : public testing::Test, protected Observer {
 protected:
  Schema() {
    const auto map = grid.map(asTeuchos(job.sharedComm()), Distribution::Scattered);
    request.equations = {grid.matrix(map), grid.rhs(map)};
    request.initialGuess = Teuchos::rcp(new MultiVector(map, 1));
    request.preconditioner.listed = PreconditionerSpec::jacobi();
    request.settings.stopping.maximumIterations = 100000;
    request.settings.period = 7;
    request.stopRequested = &stop;
  }

  void iterated(const Progress& progress) override {
    stop = progress.iteration == stopAt;
    dieIf(progress.iteration == dieAt && worldRank() == 1);
  }

  Solution run() {
    Carryover carryover(job);
    return solve(job, carryover, 1, request, *this);
  }

  Job job{MPI_COMM_WORLD};
  Grid grid{8};
  Request request = unprotectedRequest(Richardson::method());
  std::atomic<bool> stop{false};
  int stopAt = -1;
  int dieAt = -1;
};

using KillSchema = Schema;

TEST_F(Schema, PoolsAndResumeNeedNothingElse) {
  const Scratch scratch;
  const int undisturbed = run().report.iterations;
  request.settings.policy = PolicyKind::LocalNvram;
  request.settings.nvram.directory = scratch.path;
  request.settings.nvram.medium = MediumKind::File;
  stopAt = 30;
  EXPECT_EQ(run().report.savedIteration, 30);
  stop = false;
  const Solution resumed = run();
  EXPECT_EQ(resumed.report.resumedFromIteration, 30);
  EXPECT_NEAR(resumed.report.iterations, undisturbed, 1);
  EXPECT_LT(largestError(*resumed.x), 1e-5);
}

TEST_F(KillSchema, RecoveryNeedsNothingElse) {
  const Report undisturbed = run().report;
  request.settings.policy = PolicyKind::InRam;
  dieAt = 30;
  const Solution solution = run();
  EXPECT_EQ(solution.report.recoveries.at(0).method, RecoveryMethod::Exact);
  EXPECT_EQ(solution.report.iterations, undisturbed.iterations);
  EXPECT_NEAR(solution.report.achievedTolerance / undisturbed.achievedTolerance, 1, 1e-5);
  EXPECT_LT(largestError(*solution.x), 1e-5);
  EXPECT_EQ(solution.report.ranksEnd, 2);
  EXPECT_LE(solution.report.trueRelativeResidual, 1.5e-8);
}

}  // namespace
}  // namespace ESR::Test
