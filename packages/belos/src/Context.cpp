#include "ESR_Context.hpp"

#include <iostream>
#include <utility>

#include "Manager.hpp"
#include "nvram/src/StorageServer.hpp"
#include "tpetra/src/Views.hpp"

namespace ESR {
namespace {

Job jobFor(MPI_Comm parent, const Teuchos::ParameterList& resilience) {
  Teuchos::ParameterList all;
  all.sublist("Resilience").setParameters(resilience);
  const Parameters parameters = readParameters(all);
  return Job(parent, parameters.spareRanks, parameters.storageRanks, makeStorageServer());
}

class FlagScope {
 public:
  explicit FlagScope(bool& flag) : flag_(flag), before_(std::exchange(flag, true)) {}
  ~FlagScope() { flag_ = before_; }
  FlagScope(const FlagScope&) = delete;
  FlagScope& operator=(const FlagScope&) = delete;

 private:
  bool& flag_;
  bool before_;
};

}  // namespace

Context::Context(MPI_Comm parent, const Teuchos::ParameterList& resilience)
    : resilience_(resilience), job_(jobFor(parent, resilience)) {}

Context::~Context() = default;

bool Context::run(const std::function<void()>& application) {
  const FlagScope running(running_);
  const bool worked = job_.run([&] {
    const std::optional<int> activity = job_.activityToJoin();
    joinedSolve_ = activity.has_value();
    if (activity) {
      if (*activity > static_cast<int>(solvers_.size()) || solvers_[*activity - 1] == nullptr) {
        // The others are deep in a recovery that counts on this rank, and cannot be told.
        std::cerr
            << "ESR: a spare lacks the solver that drafted it; call setContext() on all ranks\n";
        MPI_Abort(job_.comm(), 3);
      }
      solvers_[*activity - 1]->join();
    }
    application();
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
