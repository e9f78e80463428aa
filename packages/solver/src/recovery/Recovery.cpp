#include "Recovery.hpp"

#include <climits>
#include <limits>

#include "Steps.hpp"
#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "iteration/Residuals.hpp"
#include "solver/LocalSolve.hpp"

namespace ESR::ESR_INSTANCE {

namespace {

class Recoverer {
 public:
  Recoverer(Job& job, Protection& protection, const Request& request, const SolveState* before,
            const Selection& selection)
      : job_(job),
        store_(protection.store),
        pools_(protection.pools),
        request_(request),
        before_(before),
        selection_(selection) {}

  Recovered run(Observer& observer) {
    observer.entered(Step::Assign);
    Store& index = findRowIndex();
    adoption_ = assignLostRows(job_, index, selection_.layout, system_, settings_.rowBlockSize);

    observer.entered(Step::Rebuild);
    auto [solve, kept] = rebuildSolveState(job_, store_, index, request_, system_, selection_,
                                           grantedTo(job_.rank(), adoption_));
    preconditionerKept_ = kept;

    observer.entered(Step::Fetch);
    const OwnedColumns ofIterationBefore(solve->system.rows(), solve->system.width());
    rollBack(solve->state);
    // A guessed index may have put the rows in another order than the copies have.
    const bool complete = !guessedIndex_ && fetch(solve->state, *ofIterationBefore);
    solve->state.setImpliedVectors(complete ? solve->system.rows() : ownRows_);

    observer.entered(Step::Reform);
    const bool restored = reconstruct(*solve, complete, *ofIterationBefore);

    observer.entered(Step::Check);
    if (settings_.cycle.hasLeftPreconditioner && !kept)
      solve->system.iteration->cycles()->rescale(solve->state);
    const RecoveryMethod method = checkAndGoOn(*solve, restored, preconditionerKept_);
    solve->history.lanczos.rollBack(selection_.scalars.iteration, method != RecoveryMethod::Exact);
    return {std::move(solve), method};
  }

 private:
  Store& findRowIndex() {
    const std::vector<BlockRange> lost = lostPositions(selection_.layout, job_);
    if (store_.canLoad(rowIndexEntry, lost)) return store_;

    const RowSpan& span = selection_.history.rowSpan;
    const bool gapless =
        static_cast<BlockId>(span.highest - span.lowest + 1) == selection_.layout.starts.back();
    const bool hasCallback = onAllRanks(comm_, request_.callbacks.system != nullptr);
    if (selection_.staticData == StaticData::Callback && hasCallback && gapless) {
      submitGuessedRowIndex(guessedIndex_.emplace(job_), job_, system_, span, lost);
      return *guessedIndex_;
    }
    const auto firstNew = static_cast<std::ptrdiff_t>(selection_.history.lossesAccountedFor);
    const std::vector<int> failed(job_.lost().begin() + firstNew, job_.lost().end());
    if (settings_.storeIsInPools()) {
      throw UnrecoverableFailure(
          "ESR: " + listRanks(failed) +
          " died, and no survivor can read some rows of A and b from the pools. More Mirrors would "
          "have kept them. Launching the job again resumes from the pools that it can reach");
    }
    throw UnrecoverableFailure(
        "ESR: " + listRanks(failed) + " died, and with them every copy of some rows of A and b. " +
        (settings_.parityGroup() > 0 ? "Their parity covered the loss of " : "Each row had ") +
        std::to_string(selection_.copies) +
        " in other failure domains. Tolerated Failures = " + std::to_string(failed.size()) +
        " would have kept them" + (gapless ? ", and so would Static Data = Callback" : ""));
  }

  void rollBack(State& state) const {
    state.scalars = selection_.scalars;
    setZero(state.residual());  // It is measured even if its lost rows do not come back.
    if (before_ != nullptr)
      state.assign(*before_->generations->at(state.scalars.iteration).slot, ownRows_);
  }

  bool fetch(const State& state, const Columns& ofIterationBefore) const {
    const Method& method = state.method();
    for (const SavedVector vector : method.saved(selection_.contents, state.scalars)) {
      const int version = versionOf(method, vector, state.scalars);
      RowTransfer transfer(adoption_, state.scalars.width());
      if (before_ != nullptr) before_->generations->policy().offer(vector.index, version, transfer);
      if (pools_) pools_->offer(selection_.layout, method, vector, state.scalars, transfer);
      const Columns& target =
          vector.ofIterationBefore ? ofIterationBefore : state.vectors()[vector.index];
      if (!transfer.deliver(comm_, target, ownRows_)) return false;
    }
    return true;
  }

  // Leaves some solution either way, and tells whether the state should be the one that was lost.
  // With f the lost rows and s the rest, A_ff x_f = b_f − r_f − A_fs x_s. Without r_f that is an
  // estimate: for a positive definite A, the one whose error has the least energy.
  bool reconstruct(SolveState& solve, bool complete, const Columns& ofIterationBefore) const {
    System& system = solve.system;
    const State& state = solve.state;
    const Method& method = system.method;
    const LocalSolve local{method.localMethod != nullptr ? *method.localMethod : method,
                           request_.recoverySolver, settings_.localSolveIterations,
                           settings_.privateMatrixCopy, ownRows_};
    complete =
        complete && system.iteration->reconstruct(
                        state, {selection_.contents, ofIterationBefore, preconditionerKept_, local,
                                system_ != nullptr ? system_->iteration.get() : nullptr});
    for (const SavedVector vector : method.saved(selection_.contents)) {
      if (complete && vector.index == Method::solution) return true;
    }
    if (method.hasCycles) copyRows(state.vectors()[Method::latest], state.solution(), ownRows_);
    const OwnedColumns rest(system.rows(), system.width());
    for (int c = 0; c < system.width(); ++c) {
      for (int row = ownRows_; row < system.rows(); ++row) {
        rest(row, c) = system.b(row, c) - (complete ? state.residual()(row, c) : Scalar{});
        state.solution()(row, c) = 0;
      }
    }
    return system.matrixProduct() != nullptr &&
           local.solve(*system.matrixProduct(), *rest, state.solution()) && complete;
  }

  Job& job_;
  Store& store_;
  const std::optional<Persistence>& pools_;
  const Request& request_;
  const SolveState* before_;
  const System* system_ = before_ != nullptr ? &before_->system : nullptr;
  const Selection& selection_;
  const Settings& settings_ = selection_.history.settings;
  MPI_Comm comm_ = job_.libraryComm();
  int ownRows_ = before_ != nullptr ? system_->rows() : 0;
  std::optional<Store> guessedIndex_;
  Adoption adoption_;

  bool preconditionerKept_ = false;
};

// That all survivors have finished a generation does not show that the dead had. If they had not,
// nobody has released the one before.
void readPoolsOfTheDead(const Job& job, const Method& method, Persistence& pools,
                        const SolveState* before, Selection& selection) {
  MPI_Comm comm = job.libraryComm();
  const std::vector<int> dead = deadOwners(selection.layout, job);
  pools.readLostShards(selection.history.pools, dead);
  if (pools.covers(dead, method, selection.scalars, selection.contents)) return;
  const Generation* standing = before != nullptr ? &before->generations->standing() : nullptr;
  if (onAnyRank(comm, standing != nullptr && standing->iteration() == selection.scalars.iteration &&
                          standing->contents == selection.contents))
    return;
  if (standing != nullptr) {
    selection.contents = standing->contents;
    selection.scalars = standing->scalars;
  }
  selection = broadcast(comm, *firstRankWhere(comm, standing != nullptr), selection);
}

// For a state whose x and r are sound.
RecoveryMethod goOnInCycle(SolveState& solve, Cycles& cycles, bool samePreconditioner) {
  Scalars& scalars = solve.state.scalars;
  const Stopping& stopping = solve.history.settings.stopping;
  if (cycles.rejoin(solve.state, stopping)) {
    // The first generation of the new communicator must be of the cycle that will go on. If there
    // is none, the iteration will find that out again.
    if (cycles.hasEnded()) cycles.beginNext(solve.state, stopping);
    return RecoveryMethod::Exact;
  }
  if (samePreconditioner) scalars.iteration = scalars.startedAt;
  restartFromLatest(solve);
  return samePreconditioner ? RecoveryMethod::Exact : RecoveryMethod::Restart;
}

}  // namespace

Selection selectGeneration(const Job& job, const SolveState* before) {
  MPI_Comm comm = job.libraryComm();
  const bool survivor = before != nullptr && before->generations.has_value();
  const std::optional<int> first = firstRankWhere(comm, survivor);
  if (!first) {
    const bool unprotected = onAnyRank(comm, before != nullptr);
    throw UnrecoverableFailure(
        "ESR: " + listRanks(job.lost()) + " died " +
        (unprotected ? "in a solve without copies. Policy = In-RAM with Tolerated Failures of 1 or "
                       "more, on several ranks, would have made them, and a matrix-free operator "
                       "needs Callbacks::matrixFree too"
                     : "before the first copies of A and b stood"));
  }
  const auto iteration = static_cast<int>(
      minOverRanks(comm, survivor ? before->generations->newest().iteration() : INT_MAX));
  const auto furthest =
      static_cast<int>(maxOverRanks(comm, survivor ? before->state.scalars.iteration : 0));
  Selection selection;
  if (survivor) {
    const System& system = before->system;
    const Generation& generation = before->generations->at(iteration);
    selection = {before->history,
                 system.layout,
                 system.preconditioner.kind,
                 system.plan.staticData,
                 system.plan.staticCopies,
                 generation.contents,
                 generation.scalars,
                 furthest};
  }
  return broadcast(comm, *first, selection);
}

Recovered recover(Job& job, Protection& protection, const Request& request,
                  const SolveState* before, Selection& selection, Observer& observer) {
  if (selection.history.settings.nvram.oneSided && protection.pools) {
    throw UnrecoverableFailure(
        "ESR: " + listRanks(job.lost()) +
        " died, and Transport = One-Sided recovers only by launching the job again");
  }
  if (protection.pools)
    readPoolsOfTheDead(job, *request.method, *protection.pools, before, selection);
  return Recoverer(job, protection, request, before, selection).run(observer);
}

RecoveryMethod checkAndGoOn(SolveState& solve, bool restored, bool samePreconditioner) {
  System& system = solve.system;
  Scalars& scalars = solve.state.scalars;
  if (restored && !residualMatches(system, solve.state, solve.history.settings.stopping.tolerance,
                                   solve.history.initialResidual)) {
    // A callback's b may round otherwise, and a guess of 0 gives its rows no scale to allow for
    // that. At the start the residual follows from b alone.
    restored = (system.method.hasCycles ? scalars.startedAt : scalars.iteration) == 0;
    if (restored) computeResidual(system, solve.state.solution(), solve.state.residual());
  }
  if (restored && system.method.hasCycles)
    return goOnInCycle(solve, *system.iteration->cycles(), samePreconditioner);
  if (restored && system.iteration->vectorsMatch(solve.state, Precision::moderate()) &&
      (samePreconditioner || system.iteration->preconditionerMatches(solve.state)))
    return RecoveryMethod::Exact;

  if (!samePreconditioner) {
    // How far the solve had come, in the terms of the preconditioner that it has now.
    const PerColumn before = std::exchange(scalars.measure, system.iteration->measure(solve.state));
    for (std::size_t c = 0; c < scalars.measureToRegain.size(); ++c) {
      if (std::isfinite(scalars.measureToRegain[c]))
        scalars.measureToRegain[c] *= std::abs(scalars.measure[c] / before[c]);
    }
  }
  // A sound residual stays. Forming it anew would put the rounding of the largest rows back into
  // its norm, which the recurrence may have left far behind.
  restored ? system.iteration->restart(solve.state) : restartFromX(solve);
  return restored ? RecoveryMethod::Restart : RecoveryMethod::Interpolated;
}

void restartFromLatest(SolveState& solve) {
  System& system = solve.system;
  State& state = solve.state;
  if (state.scalars.isWithinCycle() && system.iteration->cycles()->latestMatches(state)) {
    state.copyIfPinned(system.rows());
    const Columns& latest = state.vectors()[Method::latest];
    const OwnedColumns r(system.rows(), system.width());
    computeResidual(system, latest, *r);
    const PerColumn before = norms(system, state.residual());
    const PerColumn after = norms(system, *r);
    for (int c = 0; c < system.width(); ++c) {
      // A cycle that has gained nothing has only added rounding, which can swamp small rows.
      if (std::abs(after[c] - before[c]) <= Precision::moderate() * before[c]) continue;
      std::copy_n(columnOf(latest, c), system.rows(), columnOf(state.solution(), c));
      std::copy_n(columnOf(*r, c), system.rows(), columnOf(state.residual(), c));
    }
  }
  system.iteration->restart(state);
}

void restartFromX(SolveState& solve) {
  constexpr double epsilon = Precision::epsilon;
  Scalars& scalars = solve.state.scalars;
  const Scalars before = scalars;
  computeResidual(solve.system, solve.state.solution(), solve.state.residual());
  solve.system.iteration->restart(solve.state);
  scalars.measureToRegain.resize(scalars.width(), std::numeric_limits<double>::infinity());
  for (int c = 0; c < scalars.width(); ++c) {
    // No further than the tolerance had asked for, or than rounding allows.
    const double beyond = solve.history.settings.stopping.tolerance / before.scaledResidual(c);
    const double reached = std::abs(before.measure[c]) * std::max(1.0, beyond * beyond);
    scalars.measureToRegain[c] =
        std::fmin(scalars.measureToRegain[c],
                  std::fmax(reached, epsilon * epsilon * std::abs(scalars.measure[c])));
  }
}

}  // namespace ESR::ESR_INSTANCE
