#include "Solve.hpp"

#include <chrono>

#include "Recovery.hpp"
#include "Residuals.hpp"
#include "comm/src/Collectives.hpp"
#include "comm/src/Evidence.hpp"
#include "tpetra/src/Matrices.hpp"
#include "tpetra/src/Views.hpp"

namespace ESR {
namespace {

using Clock = std::chrono::steady_clock;

PerColumn convergenceScale(const Request& request, const Stand& stand) {
  const System& system = stand.system;
  const Scaling scaling = request.settings.scaling;
  PerColumn scale = stand.state.scalars.residualNorm;
  // Belos means the left preconditioner alone, and the listed one counts as that.
  const bool listed = !stand.ledger.preconditioner.given;
  if (scaling == Scaling::PreconditionedInitialResidual && listed) {
    scale = norms(system, stand.state.vectors().p);
  } else if (scaling == Scaling::PreconditionedInitialResidual &&
             !request.preconditioner.left.is_null()) {
    const OwnedColumns z(system.rows(), system.width());
    applyOperator(*request.preconditioner.left, system.map, stand.state.vectors().r, *z);
    scale = norms(system, *z);
  } else if (scaling == Scaling::RightHandSide) {
    scale = norms(system, *system.b);
  } else if (scaling == Scaling::None) {
    scale.assign(scale.size(), 1);
  }
  std::replace(scale.begin(), scale.end(), 0.0, 1.0);
  return scale;
}

// Stands between the Job and the caller's observer, to time the recoveries.
class Solver final : private IterationHooks, private Observer {
 public:
  Solver(Job& job, Request request, Observer& observer)
      : job_(job),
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
    job_.run(
        [&] {
          if (std::exchange(first, false)) {
            start();
          } else {
            solution.communicatorChanged = true;
            recoverFromFailure();
          }
          Stand& stand = *stand_;
          const StopReason reason =
              stand.system.iteration.run(stand.state, stand.ledger.settings.stopping, *this);
          if (protection_->pools) {
            if (reason == StopReason::StopRequested)
              stand.generations->saveInFull(stand.state, stand.system.comm);
            stand.generations->policy().close();
          }
          solution.report = report(reason);
          observer_.entered(Step::Finish);
        },
        activity);
    observer_.finished(progress(stand_->state.scalars));
    handOver(solution);
    return solution;
  }

 private:
  void start() {
    observer_.entered(Step::SetUp);
    MPI_Comm comm = job_.libraryComm();
    validate(request_, comm);
    LinearSystem equations = request_.equations;
    const auto map = equations.matrix->getDomainMap();
    if (!onAllRanks(comm, hasOneMap(*equations.matrix))) {
      equations.matrix = redistribute(equations.matrix, map);
    }

    Ledger ledger;
    ledger.settings = request_.settings;
    ledger.rowSpan = {map->getIndexBase(), map->getMinAllGlobalIndex(), map->getMaxAllGlobalIndex(),
                      sumOverRanks(comm, equations.matrix->getLocalMatrixHost().nnz())};
    ledger.ranksStart = job_.size();
    ledger.lossesAccountedFor = job_.lost().size();
    const auto op = request_.preconditioner.build(equations.matrix, comm, ledger.preconditioner);
    auto stand = std::make_unique<Stand>(job_, request_, std::move(ledger), equations,
                                         Preconditioner::of(op, map, comm));

    const Slot& slot = stand->state.vectors();
    copyIn(*request_.initialGuess, slot.x);
    computeResidual(stand->system, slot.x, slot.r);
    stand->system.iteration.restart(stand->state);
    stand->state.scalars.scale = convergenceScale(request_, *stand);
    stand->ledger.initialResidual = stand->state.scalars.residualNorm;
    Protection& protection = protection_.emplace(job_, request_.settings);
    if (protection.pools || stand->system.plan.staticData == StaticData::Callback) {
      stand->ledger.signature = Signature::of(stand->system);
    }
    if (protection.pools && protection.pools->resume(*stand)) {
      stand->ledger.resumedFrom = stand->state.scalars.iteration;
      if (checkRestoredState(*stand, false) != RecoveryMethod::Exact) restartFromX(*stand);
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
  }

  void removeOlderPools() {
    if (protection_->pools) protection_->pools->removeOlderPools(*stand_);
  }

  void recoverFromFailure() {
    entered(Step::Select);
    Selection selection = selectGeneration(job_, stand_.get());
    announceFailures(selection);
    briefSpares();
    if (!protection_) protection_.emplace(job_, selection.ledger.settings);
    auto [stand, method] = recover(job_, *protection_, request_, stand_.get(), selection, *this);

    entered(Step::ProtectAgain);
    protection_->protect(*stand, false);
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

  Report report(StopReason reason) {
    System& system = stand_->system;
    const Ledger& ledger = stand_->ledger;
    Report report;
    report.converged = reason == StopReason::Converged;
    report.reason = reason;
    report.iterations = stand_->state.scalars.iteration;
    report.repeatedIterations = ledger.repeatedIterations;
    report.period = ledger.period;
    report.achievedTolerance = stand_->state.scalars.largestScaledResidual();
    report.trueRelativeResidual = trueRelativeResidual(system, stand_->state.vectors().x);
    report.rows = static_cast<long long>(system.layout.starts.back());
    report.entries = ledger.rowSpan.entries;
    report.mostEntriesOnARank =
        maxOverRanks(system.comm, system.matrix->getLocalMatrixHost().nnz());
    report.ranksStart = ledger.ranksStart;
    report.ranksEnd = job_.size();
    if (stand_->generations) {
      const Policy& policy = stand_->generations->policy();
      const std::size_t inRam =
          policy.redundantBytes() +
          (ledger.settings.storeIsInPools() ? 0 : protection_->store.bytesHeld());
      report.redundantBytes = sumOverRanks(system.comm, static_cast<long long>(inRam));
      report.persistentBytes =
          sumOverRanks(system.comm, static_cast<long long>(policy.persistentBytes()));
    }
    report.resumedFromIteration = ledger.resumedFrom;
    report.recoveries = ledger.recoveries;
    return report;
  }

  // Does not communicate, so no failure can split the survivors after their final agreement.
  void handOver(Solution& solution) const {
    const System& system = stand_->system;
    solution.x = Teuchos::rcp(new MultiVector(system.map, system.width(), false));
    copyOut(stand_->state.vectors().x, *solution.x);
    solution.settings = stand_->ledger.settings;
    if (!solution.communicatorChanged) return;
    const auto rhs = Teuchos::rcp(new MultiVector(system.map, system.width(), false));
    copyOut(*system.b, *rhs);
    solution.equations = {system.matrix, rhs};
    solution.preconditioner = system.preconditioner.asOperator(system.map);
  }

  Progress progress(const Scalars& scalars) const {
    return {scalars.iteration, scalars.largestScaledResidual(), job_.rank() == 0};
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
    if (stand_->generations) stand_->generations->nobodyIsSaving();
  }
  bool wantsToStop() override {
    return request_.stopRequested != nullptr && *request_.stopRequested;
  }
  using Observer::iterated;
  void iterated(const Scalars& scalars) override { observer_.iterated(progress(scalars)); }

  Job& job_;
  Request request_;
  Observer& observer_;
  Observer* outerObserver_;
  std::optional<Protection> protection_;
  std::unique_ptr<Stand> stand_;
  std::optional<Clock::time_point> noticed_;  // the failure that is being recovered from
  std::size_t announced_ = 0;
};

}  // namespace

Solution solve(Job& job, int activity, const Request& request, Observer& observer) {
  return Solver(job, request, observer).run(activity);
}

}  // namespace ESR
