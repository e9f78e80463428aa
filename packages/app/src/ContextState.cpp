#include "app/ContextState.hpp"

#include <iostream>
#include <utility>

#include "comm/Collectives.hpp"
#include "comm/Evidence.hpp"
#include "comm/Handlers.hpp"
#include "linalg/Views.hpp"
#include "solver/Resilience.hpp"
#include "storage/StorageRanks.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

Resilience parametersOf(const Teuchos::ParameterList& resilience) {
  Teuchos::ParameterList all;
  all.sublist("Resilience").setParameters(resilience);
  Teuchos::ParameterList described;
  ParameterReader reader(all, described);
  Resilience parameters;
  readResilience(reader, parameters);
  rejectUnknown(all, described);
  return parameters;
}

Job jobFor(MPI_Comm parent, const Resilience& parameters) {
  return Job(parent, parameters.spareRanks, parameters.storageRanks, makeStorageServer());
}

}  // namespace

std::exception_ptr (*joinWithStandIn)(ContextState&, int) = nullptr;

ContextState::ContextState(MPI_Comm parent, const Teuchos::ParameterList& resilience)
    : resilience_(resilience),
      job_(jobFor(parent, parametersOf(resilience))),
      data_(std::make_unique<ApplicationData>(job_, parametersOf(resilience).settings)) {
  job_.serveAsSpare(makeStorageServer(
      [this, own = parametersOf(resilience).settings.nvram.directory](int activity) {
        if (activity == 0) return own;
        const bool known =
            activity <= static_cast<int>(solvers_.size()) && solvers_[activity - 1] != nullptr;
        return known ? solvers_[activity - 1]->poolDirectory() : std::string();
      }));
  job_.setRestartNote(data_->settings().reportRecoveries
                          ? "run() starts again, and repeats all since the last commit"
                          : "");
}

// A spare that a solve drafts needs the variables before it has run any of the application.
ApplicationData& ContextState::dataBeforeRun() {
  if (running_) throw InvalidInput("ESR: call Context::keep() before Context::run()");
  return *data_;
}

void ContextState::requireRunning(const char* call) const {
  if (!running_)
    throw InvalidInput(std::string("ESR: call Context::") + call + " inside Context::run()");
  if (mustReenter_) throw ProcessFailure();
}

void ContextState::commit() {
  requireRunning("commit()");
  mustReenter_ = !data_->commitForApplication();
  if (mustReenter_) throw ProcessFailure();
}

bool ContextState::restore() {
  requireRunning("restore()");
  if (std::exchange(restoredBySolve_, false)) return true;
  const bool restored = data_->restore(comm());
  changed_ = changed_ || restored;
  return restored;
}

bool ContextState::joinedSolve() {
  const bool joined = std::exchange(joinedSolve_, false);
  if (joinError_) std::rethrow_exception(std::exchange(joinError_, nullptr));
  return joined;
}

bool ContextState::changed() {
  return std::exchange(changed_, false);
}

bool ContextState::stopRequested() {
  requireRunning("stopRequested()");
  return onAnyRank(job_.libraryComm(), stopRequested_);
}

bool ContextState::run(const std::function<void()>& application) {
  const bool nested = std::exchange(running_, true);
  const std::shared_ptr<void> atExit(nullptr,
                                     [this, nested](void* /*nothing*/) { running_ = nested; });
  const int epoch = job_.epoch();
  const Handlers::ThrowAtOnce unchecked;
  const bool worked = job_.run([&] {
    // After a failure, some ranks would have an outcome and others not.
    for (ContextSolver* solver : solvers_) {
      if (solver != nullptr && job_.epoch() != epoch) solver->forgetOutcome();
    }
    const bool drafted = job_.activityToJoin().has_value();
    lastSolveMayRepeat_ = job_.epoch() != epoch && !drafted;
    const std::size_t lost = job_.lost().size();
    try {
      enter(application);
    } catch (const UnrecoverableFailure&) {
      throw;
    } catch (...) {
      // It may come of an object that a rescued solve has left behind. A real one will come again.
      if (drafted || job_.lost().size() > lost) throw ProcessFailure();
      throw;
    }
  });
  data_->rescued.forget();
  if (worked && !nested) Evidence::record(Evidence::Kind::Done, job_.rank() == 0 ? 1 : 0);
  removeFinishedPools();
  return worked;
}

void ContextState::enter(const std::function<void()>& application) {
  joinError_ = nullptr;
  const std::optional<int> activity = job_.activityToJoin();
  joinedSolve_ = restoredBySolve_ = activity.has_value();
  changed_ = true;
  mustReenter_ = false;
  if (activity) joinSolve(*activity);
  application();
  const bool stopping = stopRequested();
  // The job may be requeued on other nodes, and so needs a snapshot now.
  if (stopping) data_->countIterations(INT_MAX);
  if (data_->keepsAnything()) data_->commit(nullptr);
  if (!stopping) data_->finish();
}

void ContextState::joinSolve(int activity) {
  if (activity >= firstStandInActivity && joinWithStandIn != nullptr) {
    joinError_ = joinWithStandIn(*this, activity);
  } else if (activity <= static_cast<int>(solvers_.size()) && solvers_[activity - 1] != nullptr) {
    joinError_ = solvers_[activity - 1]->join();
  } else {
    // The others are deep in a recovery that counts on this rank, and cannot be told.
    std::cerr << "ESR: a spare lacks the solver that drafted it; call setContext() on all ranks\n";
    MPI_Abort(job_.comm(), 3);
  }
}

void ContextState::removeFinishedPools() {
  if (removeFinishedPools_) std::exchange(removeFinishedPools_, {})();
}

Teuchos::RCP<const Teuchos::Comm<int>> ContextState::comm() const {
  if (job_.comm() == MPI_COMM_NULL) return Teuchos::null;
  if (commEpoch_ != job_.epoch()) {
    comm_ = asTeuchos(job_.sharedComm());
    commEpoch_ = job_.epoch();
  }
  return comm_;
}

}  // namespace ESR::ESR_INSTANCE
