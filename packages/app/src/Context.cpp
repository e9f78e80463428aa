#include "ESR_Context.hpp"

#include <iostream>
#include <utility>

#include "app/ApplicationData.hpp"
#include "app/ContextSolver.hpp"
#include "comm/Collectives.hpp"
#include "comm/Handlers.hpp"
#include "linalg/Views.hpp"
#include "solver/Resilience.hpp"
#include "storage/StorageRanks.hpp"

namespace ESR {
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

Context::Context(MPI_Comm parent, const Teuchos::ParameterList& resilience)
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
}

Context::~Context() = default;

void Context::keep(const std::string& name, Teuchos::RCP<MultiVector>& vectors) {
  dataBeforeRun().add(name, &vectors);
}

void Context::keep(const std::string& name, Teuchos::RCP<Tpetra::Vector<Scalar>>& vector) {
  dataBeforeRun().add(name, &vector);
}

void Context::keep(const std::string& name, Teuchos::RCP<CrsMatrix>& matrix) {
  dataBeforeRun().add(name, &matrix);
}

void Context::keepBytes(const std::string& name, ByteAccess access) {
  dataBeforeRun().add(name, std::move(access));
}

// A spare that a solve drafts needs the variables before it has run any of the application.
ApplicationData& Context::dataBeforeRun() {
  if (running_) throw InvalidInput("ESR: call Context::keep() before Context::run()");
  return *data_;
}

void Context::requireRunning(const char* call) const {
  if (!running_)
    throw InvalidInput(std::string("ESR: call Context::") + call + " inside Context::run()");
}

void Context::commit() {
  requireRunning("commit()");
  data_->commit(nullptr);
}

bool Context::restore() {
  requireRunning("restore()");
  if (std::exchange(restoredBySolve_, false)) return true;
  const bool restored = data_->restore(comm());
  changed_ = changed_ || restored;
  return restored;
}

bool Context::joinedSolve() {
  const bool joined = std::exchange(joinedSolve_, false);
  if (joinError_) std::rethrow_exception(std::exchange(joinError_, nullptr));
  return joined;
}

bool Context::changed() {
  return std::exchange(changed_, false);
}

bool Context::stopRequested() {
  requireRunning("stopRequested()");
  return onAnyRank(job_.libraryComm(), stopRequested_);
}

bool Context::run(const std::function<void()>& application) {
  const std::shared_ptr<void> atExit(nullptr, [this, before = std::exchange(running_, true)](
                                                  void* /*nothing*/) { running_ = before; });
  const int epoch = job_.epoch();
  const Handlers::ThrowAtOnce unchecked;
  const bool worked = job_.run([&] {
    // After a failure, some ranks would have an outcome and others not.
    for (Details::ContextSolver* solver : solvers_) {
      if (solver != nullptr && job_.epoch() != epoch) solver->forgetOutcome();
    }
    joinError_ = nullptr;
    const std::optional<int> activity = job_.activityToJoin();
    joinedSolve_ = restoredBySolve_ = activity.has_value();
    changed_ = true;
    lastSolveMayRepeat_ = job_.epoch() != epoch && !activity;
    if (activity) {
      if (*activity > static_cast<int>(solvers_.size()) || solvers_[*activity - 1] == nullptr) {
        // The others are deep in a recovery that counts on this rank, and cannot be told.
        std::cerr
            << "ESR: a spare lacks the solver that drafted it; call setContext() on all ranks\n";
        MPI_Abort(job_.comm(), 3);
      }
      joinError_ = solvers_[*activity - 1]->join();
    }
    application();
    const bool stopping = stopRequested();
    // The job may be requeued on other nodes, and so needs a snapshot now.
    if (stopping) data_->countIterations(INT_MAX);
    if (data_->keepsAnything()) commit();
    if (!stopping) data_->finish();
  });
  removeFinishedPools();
  return worked;
}

void Context::removeFinishedPools() {
  if (removeFinishedPools_) std::exchange(removeFinishedPools_, {})();
}

Teuchos::RCP<const Teuchos::Comm<int>> Context::comm() const {
  if (job_.comm() == MPI_COMM_NULL) return Teuchos::null;
  if (commEpoch_ != job_.epoch()) {
    comm_ = asTeuchos(job_.sharedComm());
    commEpoch_ = job_.epoch();
  }
  return comm_;
}

}  // namespace ESR
