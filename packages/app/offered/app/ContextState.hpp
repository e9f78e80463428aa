// What a Context does, and what it shares with its solvers.
#pragma once

#include <atomic>
#include <exception>

#include "ESR_Context.hpp"
#include "app/ApplicationData.hpp"

namespace ESR {

// To what a public class does.
struct Details::Access {
  template <class Public>
  static auto& implOf(Public& object) {
    return *object.impl_;
  }
};

}  // namespace ESR

namespace ESR::ESR_INSTANCE {

// What a Context needs of the solvers that use it.
class ContextSolver {
 public:
  virtual ~ContextSolver() = default;
  // On a drafted spare: takes part in the rest of the solve that the other ranks are in.
  // Returns what their solve() throws.
  virtual std::exception_ptr join() = 0;
  virtual void forgetOutcome() = 0;
  virtual const std::string& poolDirectory() const = 0;
};

// See BasicContext for the public methods.
class ContextState {
 public:
  ContextState(MPI_Comm parent, const Teuchos::ParameterList& resilience);

  ApplicationData& dataBeforeRun();
  bool run(const std::function<void()>& application);
  void commit();
  bool restore();
  bool changed();
  bool joinedSolve();
  Teuchos::RCP<const Teuchos::Comm<int>> comm() const;
  void requestStop() noexcept { stopRequested_ = true; }
  bool stopRequested();
  Job& job() { return job_; }

 private:
  friend class Manager;

  void enter(const std::function<void()>& application);
  void joinSolve(int activity);
  void requireRunning(const char* call) const;
  void removeFinishedPools();

  Teuchos::ParameterList resilience_;
  std::vector<ContextSolver*> solvers_;  // by activity, less 1; null once destroyed
  Job job_;                              // after those, since a spare serves until its end
  std::unique_ptr<ApplicationData> data_;
  std::function<void()> removeFinishedPools_;
  bool lastSolveMayRepeat_ = false;  // run() has begun again, and no solve since
  std::atomic<bool> stopRequested_{false};
  bool running_ = false;
  bool mustReenter_ = false;  // in case other code has caught a solve's ProcessFailure
  bool joinedSolve_ = false;
  std::exception_ptr joinError_;
  bool restoredBySolve_ = false;
  bool changed_ = true;
  mutable Teuchos::RCP<const Teuchos::Comm<int>> comm_;
  mutable int commEpoch_ = -1;
};

// It keeps the context alive. Null for null.
Teuchos::RCP<ContextState> stateOf(const Teuchos::RCP<BasicContext<Scalar>>& context);

// A solver that is made inside run() is unknown to the spares. Its activity, from this number on,
// tells what kind of solver must stand in for it.
constexpr int firstStandInActivity = 1 << 30;
// Set by the package that has the solvers. Does what join() does.
extern std::exception_ptr (*joinWithStandIn)(ContextState& context, int activity);

}  // namespace ESR::ESR_INSTANCE
