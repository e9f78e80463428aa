#include "solver/Solve.hpp"

#include <chrono>

#include "comm/Ballot.hpp"
#include "comm/Bulk.hpp"
#include "comm/Collectives.hpp"
#include "comm/Evidence.hpp"
#include "comm/Handlers.hpp"
#include "comm/Stopwatch.hpp"
#include "iteration/Audit.hpp"
#include "linalg/PointMatrix.hpp"
#include "linalg/Views.hpp"
#include "recovery/Recovery.hpp"
#include "solver/RescuedSolution.hpp"
#include "solver/Start.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// Stands between the Job and the caller's observer, to time the recoveries.
class Solver final : private IterationHooks, private Observer {
 public:
  Solver(Job& job, Carryover& carryover, Request request, Observer& observer)
      : job_(job),
        carryover_(carryover),
        request_(std::move(request)),
        observer_(observer),
        outerObserver_(job.setObserver(this)),
        outerNote_(job.setRestartNote("")) {}
  ~Solver() override {
    job_.setObserver(outerObserver_);
    job_.setRestartNote(std::move(outerNote_));
  }
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  Solution run(int activity) {
    bool first = job_.activityToJoin() != activity;
    Solution solution;
    solution.communicatorChanged = !first;
    const Handlers::ThrowAtOnce unchecked;
    job_.run(
        [&] {
          if (std::exchange(first, false)) {
            start(activity);
          } else {
            solution.communicatorChanged = true;
            recoverFromFailure();
          }
          solution.report = iterateToTheEnd();
          if (solution.communicatorChanged) prepareForCaller(solution);
          observer_.entered(Step::Finish);
        },
        activity);
    throwOnAllIfOnAny(job_.libraryComm(),
                      [&] { observer_.finished(progress(solve_->state.scalars)); });
    fillIn(solution);
    return solution;
  }

 private:
  Report iterateToTheEnd() {
    SolveState& solve = *solve_;
    const auto alarm = [&] { observer_.corrupted(progress(solve.state.scalars)); };
    // The application is about to build its preconditioner again, and that will do the rest.
    const bool leftForLater = solve.preconditionerLost && solve.history.settings.reenter;
    const StopReason reason =
        leftForLater ? StopReason::MaximumIterations : runAudited(solve, *this, alarm);
    if (protection_->pools) {
      if (reason == StopReason::StopRequested)
        solve.generations->saveInFull(solve.state, solve.system.comm);
      solve.generations->close();
    }
    if (Cycles* cycles = solve.system.iteration->cycles()) cycles->finish(solve.state);
    Report report = reportOn(solve, *protection_, reason);
    if (protection_->pools && reason == StopReason::StopRequested)
      report.savedIteration = protection_->pools->furthestSaved(solve);
    return report;
  }

  // All that takes communication, after a failure.
  void prepareForCaller(Solution& solution) {
    SolveState& solve = *solve_;
    const System& system = solve.system;
    if (solve.history.settings.reenter)
      return request_.rescued->keep(job_.epoch(), *system.map, unmagnified(solve.state.solution()));
    if (request_.client != nullptr)
      request_.client->prepareRestore(system.map, *unmagnified(solve.state.solution()));
    solution.equations.op = system.op;
    if (solve.history.matrixIsCopy && solve.history.preconditioner.blockSize > 0)
      solution.equations.op = blockMatrixOf(*system.matrix, solve.history.preconditioner.blockSize);
  }

  void start(int activity) {
    observer_.entered(Step::SetUp);
    request_.settings.rowBlockSize = rowBlockSizeFor(request_);
    validate(request_, job_.libraryComm());
    if (request_.client != nullptr)
      request_.client->beginSolve(*request_.initialGuess, request_.settings);
    if (request_.afterCommit) request_.afterCommit();
    std::unique_ptr<SolveState> solve = firstSolveState(job_, request_, carryover_.listed);
    if (request_.client != nullptr && !solve->system.matrix.is_null())
      request_.client->noteGraph(*solve->system.matrix, solve->system.layout);
    Protection& protection =
        protection_.emplace(job_, solve->history.settings, carryover_.staticData);
    if (protection.pools &&
        protection.pools->resume(
            *solve, carryover_.directories,
            request_.sparesKnowDirectory ? std::optional(activity) : std::nullopt)) {
      solve->history.resumedFrom = solve->state.scalars.iteration;
      checkAndGoOn(*solve, true, false);
    } else if (request_.settings.reenter) {
      request_.rescued->offerTo(*solve);
    }

    observer_.entered(Step::Protect);
    protection.protect(*solve, true);
    commit(std::move(solve));
    observer_.started(progress(solve_->state.scalars));
    if (solve_->history.resumedFrom) observer_.resumed(progress(solve_->state.scalars));
    if (protection_->pools) protection_->pools->removeOlderPools(*solve_);
  }

  void commit(std::unique_ptr<SolveState> solve) {
    protection_->store.commit();
    solve_ = std::move(solve);
    carryover_.directories = solve_->history.pools.directories;
  }

  void recoverFromFailure() {
    entered(Step::Select);
    carryover_.listed = {};
    Selection selection = selectGeneration(job_, solve_.get());
    announceFailures(selection);
    briefSpares();
    if (!protection_)
      protection_.emplace(job_, settingsOfSpare(selection.history), carryover_.staticData);
    auto [solve, method] = recover(job_, *protection_, request_, solve_.get(), selection, *this);

    entered(Step::ProtectAgain);
    protection_->protect(*solve, false);
    if (request_.client != nullptr) request_.client->protectAgain();
    SolveHistory& history = solve->history;
    const auto microseconds = static_cast<long long>(noticed_->seconds() * 1e6);
    const int resumedAt = solve->state.scalars.iteration;
    history.recoveries.push_back(
        {lostSince(history.lossesAccountedFor), selection.furthestIteration, resumedAt, method,
         static_cast<double>(maxOverRanks(job_.libraryComm(), microseconds)) / 1e6});
    history.lossesAccountedFor = job_.lost().size();
    history.repeatedIterations += selection.furthestIteration - resumedAt;

    entered(Step::Commit);
    commit(std::move(solve));
    noticed_.reset();
    iterationsReusing_ = 0;
    Evidence::record(Evidence::Kind::Recovered);
    job_.reportDeaths(describeRecovery());
    observer_.recovered(progress(solve_->state.scalars), solve_->history.recoveries.back());
    if (protection_->pools) protection_->pools->removeOlderPools(*solve_);
  }

  std::string describeRecovery() const {
    const SolveHistory& history = solve_->history;
    if (!history.settings.reportRecoveries) return {};
    const Recovery& recovery = history.recoveries.back();
    return "ESR " + request_.method->name + " goes on from iteration " +
           std::to_string(recovery.resumedAt) + " (" + nameOf(recovery.method) + ") and repeats " +
           std::to_string(recovery.iteration - recovery.resumedAt) +
           (history.settings.reenter ? ", and then run() starts again" : "");
  }

  Settings settingsOfSpare(const SolveHistory& history) const {
    Settings settings = history.settings;
    const std::string& own = request_.settings.nvram.directory;
    if (settings.policy == PolicyKind::LocalNvram && history.sparesKnowDirectory && !own.empty())
      settings.nvram.directory = own;
    return settings;
  }

  // The application may have changed the parameters while they were waiting.
  void briefSpares() {
    MPI_Comm comm = job_.libraryComm();
    const bool spare = solve_ == nullptr;
    if (!onAnyRank(comm, spare)) return;
    const int survivor = *firstRankWhere(comm, !spare);
    shareSpec(request_.preconditioner.listed, comm, survivor, spare);
    shareSpec(request_.recoverySolver, comm, survivor, spare);
  }

  // Once for each rank, although a recovery may take several attempts.
  void announceFailures(const Selection& selection) {
    const auto known = std::max(announced_, selection.history.lossesAccountedFor);
    const std::vector<int> ranks =
        lostSince(maxOverRanks(job_.libraryComm(), static_cast<long long>(known)));
    announced_ = job_.lost().size();
    Progress reached = progress(selection.scalars);
    reached.iteration = selection.furthestIteration;
    if (solve_) reached.residual = solve_->state.scalars.largestScaledResidual();
    if (!ranks.empty()) observer_.failed(reached, ranks);
  }

  std::vector<int> lostSince(std::size_t count) const {
    return {job_.lost().begin() + static_cast<std::ptrdiff_t>(count), job_.lost().end()};
  }

  OwnedColumns unmagnified(const Columns& vectors) const {
    OwnedColumns copy(solve_->system.rows(), widthOf(vectors));
    copyRows(vectors, *copy, solve_->system.rows());
    multiplyRows(*copy, solve_->system.rows(), reciprocals(solve_->history.magnification));
    return copy;
  }

  Teuchos::RCP<MultiVector> forCaller(const Columns& vectors) const {
    const auto copy = Teuchos::rcp(new MultiVector(solve_->system.map, widthOf(vectors), false));
    copyOut(vectors, *copy);
    const PerColumn factors = reciprocals(solve_->history.magnification);
    if (std::any_of(factors.begin(), factors.end(), [](double factor) { return factor != 1; }))
      copy->scale(Teuchos::Array<Scalar>(factors.begin(), factors.end())());
    return copy;
  }

  // Does not communicate, so no failure can split the survivors after their final agreement.
  void fillIn(Solution& solution) const {
    const System& system = solve_->system;
    solution.x = forCaller(solve_->state.solution());
    solution.settings = solve_->history.settings;
    solution.pools = solve_->history.pools;
    if (!solution.communicatorChanged) return;
    solution.equations.rhs = forCaller(*system.b);
    solution.geometry = solve_->geometry;
    solution.preconditioner = system.preconditioner.asOperator(system.map);
  }

  Progress progress(const Scalars& scalars) const {
    Progress now{scalars.iteration, scalars.largestScaledResidual(), job_.rank() == 0};
    for (int c = 0; c < scalars.width(); ++c) now.residuals.push_back(scalars.scaledResidual(c));
    return now;
  }

  void entered(Step step) override {
    if (!noticed_) noticed_.emplace();
    Evidence::record(Evidence::Kind::Recovering);
    observer_.entered(step);
  }

  void beforeProduct(const State& state) override {
    if (solve_->generations) solve_->generations->beforeProduct(state);
  }
  bool savesInThisStep() override {
    return solve_->generations && solve_->generations->savesInThisStep();
  }
  bool stillSaving(const State& state) override {
    return solve_->generations && solve_->generations->stillSaving(state);
  }
  void nobodyIsSaving() override {
    if (!solve_->generations) return;
    solve_->generations->nobodyIsSaving();
    if (protection_->pools) protection_->pools->removePassedPools(*solve_);
  }
  Costs costs() override { return solve_->generations ? solve_->generations->costs() : Costs(); }
  void summedCosts(const State& state, const Costs& sums) override {
    if (!solve_->generations) return;
    solve_->generations->averagedCosts(
        state, {sums.iteration / job_.size(), sums.generation / job_.size()});
    solve_->history.period = solve_->generations->period();
  }
  bool wantsToStop() override {
    return request_.stopRequested != nullptr && *request_.stopRequested;
  }
  void foundLanczosStep(const Lanczos::Step& step) override {
    if (solve_->history.settings.estimateCondition) solve_->history.lanczos.steps.push_back(step);
  }

  using Observer::iterated;
  void iterated(const Scalars& scalars) override {
    // Gives back what the set-up or a recovery has left over. By now the second slot and any
    // private copy of A have been made.
    if (++iterationsReusing_ % 32 == 0) BulkReuse::releaseIdle();
    observer_.iterated(progress(scalars));
  }

  Job& job_;
  Carryover& carryover_;
  Request request_;
  Observer& observer_;
  Observer* outerObserver_;
  std::string outerNote_;
  BulkReuse reuse_;
  int iterationsReusing_ = 0;
  std::optional<Protection> protection_;
  std::unique_ptr<SolveState> solve_;
  std::optional<Stopwatch> noticed_;  // since the failure that is being recovered from
  std::size_t announced_ = 0;
};

}  // namespace

Solution solve(Job& job, Carryover& carryover, int activity, const Request& request,
               Observer& observer) {
  const OperatorCommunicators communicators(job, request);
  return Solver(job, carryover, request, observer).run(activity);
}

}  // namespace ESR::ESR_INSTANCE
