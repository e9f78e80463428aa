#include "Solve.hpp"

#include <chrono>

#include "Audit.hpp"
#include "Recovery.hpp"
#include "Reporting.hpp"
#include "comm/src/Ballot.hpp"
#include "comm/src/Bulk.hpp"
#include "comm/src/Collectives.hpp"
#include "comm/src/Evidence.hpp"
#include "comm/src/Handlers.hpp"
#include "tpetra/src/Views.hpp"

namespace ESR {
namespace {

using Clock = std::chrono::steady_clock;

// Stands between the Job and the caller's observer, to time the recoveries.
class Solver final : private IterationHooks, private Observer {
 public:
  Solver(Job& job, Carryover& carryover, Request request, Observer& observer)
      : job_(job),
        carryover_(carryover),
        request_(std::move(request)),
        observer_(observer),
        outerObserver_(job.setObserver(this)) {}
  ~Solver() override { job_.setObserver(outerObserver_); }
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  Solution run(int activity) {
    bool first = job_.activityToJoin() != activity;
    Solution solution;
    solution.communicatorChanged = !first;
    const Handlers::ThrowAtOnce unchecked;
    job_.run(
        [&] {
          if (!reuse_) reuse_.emplace();
          if (std::exchange(first, false)) {
            start(activity);
          } else {
            solution.communicatorChanged = true;
            recoverFromFailure();
          }
          Stand& stand = *stand_;
          const StopReason reason =
              runAudited(stand, *this, [&] { observer_.corrupted(progress(stand.state.scalars)); });
          if (protection_->pools) {
            if (reason == StopReason::StopRequested)
              stand.generations->saveInFull(stand.state, stand.system.comm);
            stand.generations->policy().close();
          }
          solution.report = reportOn(stand, *protection_, reason);
          if (protection_->pools && reason == StopReason::StopRequested)
            solution.report.savedIteration = protection_->pools->furthestSaved(stand);
          if (solution.communicatorChanged && request_.passenger != nullptr)
            request_.passenger->prepareToAlight(stand.system.map,
                                                *unmagnified(stand.state.vectors().x));
          observer_.entered(Step::Finish);
        },
        activity);
    throwOnAllIfOnAny(job_.libraryComm(),
                      [&] { observer_.finished(progress(stand_->state.scalars)); });
    handOver(solution);
    return solution;
  }

 private:
  void start(int activity) {
    observer_.entered(Step::SetUp);
    validate(request_, job_.libraryComm());
    if (request_.passenger != nullptr)
      request_.passenger->board(*request_.initialGuess, request_.settings);
    if (request_.afterCommit) request_.afterCommit();
    std::unique_ptr<Stand> stand = firstStand(job_, request_, carryover_.listed);
    Protection& protection =
        protection_.emplace(job_, stand->ledger.settings, carryover_.staticData);
    if (protection.pools &&
        protection.pools->resume(
            *stand, carryover_.directories,
            request_.sparesKnowDirectory ? std::optional(activity) : std::nullopt)) {
      stand->ledger.resumedFrom = stand->state.scalars.iteration;
      checkAndGoOn(*stand, true, false);
    }

    observer_.entered(Step::Protect);
    protection.protect(*stand, true);
    commit(std::move(stand));
    observer_.started(progress(stand_->state.scalars));
    if (stand_->ledger.resumedFrom) observer_.resumed(progress(stand_->state.scalars));
    removeOlderPools();
  }

  void commit(std::unique_ptr<Stand> stand) {
    protection_->store.commit();
    stand_ = std::move(stand);
    carryover_.directories = stand_->ledger.pools.places.directories;
  }

  void removeOlderPools() {
    if (protection_->pools) protection_->pools->removeOlderPools(*stand_);
  }

  void recoverFromFailure() {
    entered(Step::Select);
    carryover_.listed = {};
    Selection selection = selectGeneration(job_, stand_.get());
    announceFailures(selection);
    briefSpares();
    if (!protection_)
      protection_.emplace(job_, settingsOfSpare(selection.ledger), carryover_.staticData);
    auto [stand, method] = recover(job_, *protection_, request_, stand_.get(), selection, *this);

    entered(Step::ProtectAgain);
    protection_->protect(*stand, false);
    if (request_.passenger != nullptr) request_.passenger->protectAgain();
    Ledger& ledger = stand->ledger;
    const auto microseconds =
        std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - *noticed_).count();
    ledger.recoveries.push_back(
        {lostSince(ledger.lossesAccountedFor), selection.furthestIteration,
         selection.scalars.iteration, method,
         static_cast<double>(maxOverRanks(job_.libraryComm(), microseconds)) / 1e6});
    ledger.lossesAccountedFor = job_.lost().size();
    ledger.repeatedIterations += selection.furthestIteration - selection.scalars.iteration;

    entered(Step::Commit);
    commit(std::move(stand));
    noticed_.reset();
    Evidence::record(Evidence::Kind::Recovered);
    observer_.recovered(progress(stand_->state.scalars), stand_->ledger.recoveries.back());
    removeOlderPools();
  }

  Settings settingsOfSpare(const Ledger& ledger) const {
    Settings settings = ledger.settings;
    const std::string& own = request_.settings.nvram.directory;
    if (settings.policy == PolicyKind::LocalNvram && ledger.sparesKnowDirectory && !own.empty())
      settings.nvram.directory = own;
    return settings;
  }

  // The application may have changed the parameters while they were waiting.
  void briefSpares() {
    MPI_Comm comm = job_.libraryComm();
    const bool spare = stand_ == nullptr;
    if (!onAnyRank(comm, spare)) return;
    const int veteran = *firstRankWhere(comm, !spare);
    shareSpec(request_.preconditioner.listed, comm, veteran, spare);
    shareSpec(request_.recoverySolver, comm, veteran, spare);
  }

  // Once for each rank, although a recovery may take several attempts.
  void announceFailures(const Selection& selection) {
    const auto known = std::max(announced_, selection.ledger.lossesAccountedFor);
    const std::vector<int> ranks =
        lostSince(maxOverRanks(job_.libraryComm(), static_cast<long long>(known)));
    announced_ = job_.lost().size();
    Progress reached = progress(selection.scalars);
    reached.iteration = selection.furthestIteration;
    if (stand_) reached.residual = stand_->state.scalars.largestScaledResidual();
    if (!ranks.empty()) observer_.failed(reached, ranks);
  }

  std::vector<int> lostSince(std::size_t count) const {
    return {job_.lost().begin() + static_cast<std::ptrdiff_t>(count), job_.lost().end()};
  }

  OwnedColumns unmagnified(const Columns& vectors) const {
    OwnedColumns copy(stand_->system.rows(), widthOf(vectors));
    copyRows(vectors, *copy, stand_->system.rows());
    multiplyRows(*copy, stand_->system.rows(), reciprocals(stand_->ledger.magnification));
    return copy;
  }

  // Does not communicate, so no failure can split the survivors after their final agreement.
  void handOver(Solution& solution) const {
    const System& system = stand_->system;
    solution.x = Teuchos::rcp(new MultiVector(system.map, system.width(), false));
    copyOut(*unmagnified(stand_->state.vectors().x), *solution.x);
    solution.settings = stand_->ledger.settings;
    solution.pools = stand_->ledger.pools.places;
    if (!solution.communicatorChanged) return;
    const auto rhs = Teuchos::rcp(new MultiVector(system.map, system.width(), false));
    copyOut(*unmagnified(*system.b), *rhs);
    solution.equations = {system.op, rhs};
    solution.geometry = stand_->geometry;
    solution.preconditioner = system.preconditioner.asOperator(system.map);
  }

  Progress progress(const Scalars& scalars) const {
    Progress now{scalars.iteration, scalars.largestScaledResidual(), job_.rank() == 0};
    for (int c = 0; c < scalars.width(); ++c) now.residuals.push_back(scalars.scaledResidual(c));
    return now;
  }

  void entered(Step step) override {
    if (!noticed_) noticed_ = Clock::now();
    Evidence::record(Evidence::Kind::Recovering);
    observer_.entered(step);
  }

  void beforeProduct(const State& state) override {
    if (stand_->generations) stand_->generations->beforeProduct(state);
  }
  bool stillSaving(const State& state) override {
    return stand_->generations && stand_->generations->stillSaving(state);
  }
  void nobodyIsSaving() override {
    if (!stand_->generations) return;
    stand_->generations->nobodyIsSaving();
    if (protection_->pools) protection_->pools->removePassedPools(*stand_);
  }
  Costs costs() override { return stand_->generations ? stand_->generations->costs() : Costs(); }
  void summedCosts(const State& state, const Costs& sums) override {
    if (!stand_->generations) return;
    stand_->generations->averagedCosts(
        state, {sums.iteration / job_.size(), sums.generation / job_.size()});
    stand_->ledger.period = stand_->generations->period();
  }
  bool wantsToStop() override {
    return request_.stopRequested != nullptr && *request_.stopRequested;
  }
  using Observer::iterated;
  void iterated(const Scalars& scalars, const PerColumn& alpha) override {
    // By now the second slot and any private copy of A have been made.
    if (reuse_ && ++iterationsReusing_ % 32 == 0) reuse_.reset();
    Ledger& ledger = stand_->ledger;
    if (ledger.settings.estimateCondition && alpha[0] != 0)
      ledger.lanczos.steps.push_back({scalars.iteration, alpha[0], scalars.beta[0]});
    observer_.iterated(progress(scalars));
  }

  Job& job_;
  Carryover& carryover_;
  Request request_;
  Observer& observer_;
  Observer* outerObserver_;
  std::optional<BulkReuse> reuse_;
  int iterationsReusing_ = 0;
  std::optional<Protection> protection_;
  std::unique_ptr<Stand> stand_;
  std::optional<Clock::time_point> noticed_;  // the failure that is being recovered from
  std::size_t announced_ = 0;
};

}  // namespace

Solution solve(Job& job, Carryover& carryover, int activity, const Request& request,
               Observer& observer) {
  const OperatorCommunicators communicators(job, request);
  return Solver(job, carryover, request, observer).run(activity);
}

}  // namespace ESR
