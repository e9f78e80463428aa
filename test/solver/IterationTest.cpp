#include "Fixture.hpp"

namespace ESR::Test {
namespace {

// Finishes a save after a number of polls that differs from rank to rank.
class SlowPolicy final : public Policy {
 public:
  void begin(const Generation& generation, bool /*productFollows*/) override {
    EXPECT_EQ(pollsLeft_, 0) << "two saves at once";
    pollsLeft_ = 1 + (generation.iteration() + 3 * worldRank()) % 8;
  }
  bool poll(bool wait) override {
    pollsLeft_ = wait ? 0 : std::max(0, pollsLeft_ - 1);
    return pollsLeft_ == 0;
  }
  void confirm() override {}

 private:
  int pollsLeft_ = 0;
};

class IterationTest : public testing::Test, protected IterationHooks {
 protected:
  static constexpr int width = 2;

  std::unique_ptr<SolveState> begin(Preconditioner preconditioner) {
    auto solve = std::make_unique<SolveState>(job, unprotectedRequest(), SolveHistory(),
                                              Equations{matrix, grid.rhs(map, width)},
                                              std::move(preconditioner));
    setZero(solve->state.solution());
    computeResidual(solve->system, solve->state.solution(), solve->state.residual());
    solve->system.iteration->restart(solve->state);
    solve->state.scalars.scale = solve->state.scalars.residualNorm;
    return solve;
  }

  void runTo(SolveState& solve, int iteration, IterationHooks& hooks) {
    EXPECT_EQ(solve.system.iteration->run(solve.state, {1e-12, iteration, true}, hooks),
              StopReason::MaximumIterations);
  }

  // Textbook PCG in Tpetra's operations.
  MultiVector plainTwin(const Teuchos::RCP<const Operator>& op, int column, int iterations) const {
    Tpetra::Vector<Scalar> r(*grid.rhs(map, width)->getVector(column), Teuchos::Copy);
    Tpetra::Vector<Scalar> x(map);
    Tpetra::Vector<Scalar> z(map);
    Tpetra::Vector<Scalar> p(map);
    Tpetra::Vector<Scalar> q(map);
    double rho = 1;
    for (int j = 0; j < iterations; ++j) {
      op.is_null() ? z.assign(r) : op->apply(r, z);
      const double previous = std::exchange(rho, r.dot(z));
      p.update(1, z, rho / previous);
      matrix->apply(p, q);
      const double alpha = rho / p.dot(q);
      x.update(alpha, p, 1);
      r.update(-alpha, q, 1);
    }
    return {x, Teuchos::Copy};
  }

  Preconditioner preconditionerOf(const PreconditionerSpec& spec) const {
    return Preconditioner::of(buildIfpack2(spec, matrix, job.libraryComm()), map,
                              job.libraryComm());
  }

  Job job{MPI_COMM_WORLD};
  Grid grid{40};
  Teuchos::RCP<const Map> map = grid.map(worldComm(), Distribution::Contiguous);
  Teuchos::RCP<const CrsMatrix> matrix = grid.matrix(map);
};

TEST_F(IterationTest, EachKernelMatchesTheTextbook) {
  PreconditionerSpec twoSweeps = PreconditionerSpec::jacobi();
  twoSweeps.parameters.set("relaxation: sweeps", 2).set("relaxation: damping factor", 0.7);
  const std::vector<std::pair<PreconditionerSpec, PreconditionerKind>> cases{
      {{}, PreconditionerKind::Identity},
      {PreconditionerSpec::jacobi(), PreconditionerKind::Diagonal},
      {twoSweeps, PreconditionerKind::General}};
  for (const auto& [spec, kind] : cases) {
    const auto solve = begin(preconditionerOf(spec));
    EXPECT_EQ(solve->system.preconditioner.kind, kind);
    runTo(*solve, 20, *this);
    const MultiVector x = asTpetra(map, solve->state.solution());
    for (int c = 0; c < width; ++c) {
      MultiVector difference = plainTwin(buildIfpack2(spec, matrix, job.libraryComm()), c, 20);
      difference.update(-1, *x.getVector(c), 1);
      EXPECT_LT(difference.getVector(0)->normInf(), 1e-12);
    }
  }
}

TEST_F(IterationTest, TheChecksCatchAStaleDirectionAWrongXAndAnotherPreconditioner) {
  const auto solve = begin(preconditionerOf(PreconditionerSpec::jacobi()));
  System& system = solve->system;
  State& state = solve->state;
  runTo(*solve, 20, *this);
  const PinnedSlot stale = state.pin();
  runTo(*solve, 21, *this);
  const PerColumn initial = state.scalars.scale;
  EXPECT_TRUE(residualMatches(system, state, 1e-8, initial));
  EXPECT_TRUE(system.iteration->vectorsMatch(state, 1e-8));
  EXPECT_TRUE(system.iteration->preconditionerMatches(state));
  EXPECT_FALSE(begin({})->system.iteration->preconditionerMatches(state));

  if (worldRank() == 0) copyRows((*stale)[Cg::P], state.vectors()[Cg::P], 100);
  EXPECT_FALSE(system.iteration->vectorsMatch(state, 1e-8));
  if (worldRank() == 0) state.solution()(5, 1) += 1e-6;
  EXPECT_FALSE(residualMatches(system, state, 1e-8, initial));
}

TEST_F(IterationTest, TheChecksSeeASmallRowBesidePenaltyRowsWhateverTheGuess) {
  for (const double boundary : {0.0, 1.0}) {
    const auto penalised = [](GlobalOrdinal id) { return id % 40 == 0; };
    Request request = unprotectedRequest();
    request.equations = {matrixOf(map,
                                  [&](GlobalOrdinal id) {
                                    Row row = grid.row(id);
                                    if (penalised(id)) row[id] = 1e30;
                                    return row;
                                  }),
                         vectorsOf(map, 1, [&](GlobalOrdinal id, int) {
                           return penalised(id) ? 1e30 * boundary : 0.01;
                         })};
    request.initialGuess = vectorsOf(map, 1, exactSolution);
    request.preconditioner.listed = PreconditionerSpec::jacobi();
    Carryover::Listed unused;
    const auto solve = firstSolveState(job, request, unused);
    solve->system.iteration->run(solve->state, {0, 30, true}, *this);
    const PerColumn& initial = solve->history.initialResidual;
    EXPECT_TRUE(residualMatches(solve->system, solve->state, 1e-8, initial));
    if (worldRank() == 0) solve->state.solution()(5, 0) += 1e-4;
    EXPECT_FALSE(residualMatches(solve->system, solve->state, 1e-8, initial));
  }
}

// At every instant, the generation that a recovery would choose must be held, and be intact.
class Auditor final : public IterationHooks {
 public:
  Auditor(const State& state, int period)
      : period_(period),
        generations_(std::make_unique<SlowPolicy>(), period, ProtectedState::Full) {
    generations_.open(state);
  }
  void beforeProduct(const State& state) override {
    history_.push_back(state.solution()(0, 0));
    slots_.insert(&state.vectors());
    generations_.beforeProduct(state);
  }
  bool stillSaving(const State& state) override {
    const bool saving = generations_.stillSaving(state);
    audit(state.scalars.iteration);
    return saving;
  }
  void nobodyIsSaving() override { generations_.nobodyIsSaving(); }
  void iterated(const Scalars& scalars) override { audit(scalars.iteration); }
  std::size_t slots() const { return slots_.size(); }

 private:
  void audit(int iteration) {
    const auto chosen =
        static_cast<int>(minOverRanks(MPI_COMM_WORLD, generations_.newest().iteration()));
    EXPECT_EQ(generations_.at(chosen).slot->at(Cg::X)(0, 0), history_.at(chosen));
    EXPECT_LE(iteration - chosen, 2 * period_);
  }

  int period_;
  Generations generations_;
  std::vector<double> history_;
  std::set<const Slot*> slots_;
};

TEST_F(IterationTest, ASlowPolicyNeverLeavesTheRanksWithoutACommonGeneration) {
  for (const int period : {1, 2, 5}) {
    const auto solve = begin({});
    Auditor auditor(solve->state, period);
    runTo(*solve, 40, auditor);
    EXPECT_LE(auditor.slots(), 3U);
  }
}

}  // namespace
}  // namespace ESR::Test
