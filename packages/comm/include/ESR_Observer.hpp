#pragma once

#include <memory>
#include <string>
#include <vector>

namespace ESR {

/// The named steps of a protected solve and of its recovery, in their order.
enum class Step {
  Standby,       ///< a spare starts to wait
  SetUp,         ///< the preconditioner and the halo plan
  Protect,       ///< the first copies
  Revoke,        ///< this rank has noticed a failure
  Agree,         ///< the survivors leave the broken communicator together
  Shrink,        ///< the dead are left out
  Regroup,       ///< spares are drafted, and the new communicators made
  Select,        ///< the generation to return to
  Assign,        ///< who adopts which rows
  Rebuild,       ///< the matrix and the preconditioner on the new communicator
  Fetch,         ///< the generation's copies go to the adopters
  Reform,        ///< the local solves
  Check,         ///< the re-formed state against A and b
  ProtectAgain,  ///< new copies
  Commit,        ///< the agreement that the new copies stand
  Finish         ///< the agreement that ends the solve
};

/// The step's name in lower case, such as "protect-again".
const char* nameOf(Step step);

/// How a solve went on after a failure.
enum class RecoveryMethod {
  Exact,        ///< the same recurrence, as if nothing had happened
  Restart,      ///< the exact x with a new search direction
  Interpolated  ///< an estimate of the lost part of x, with a new search direction
};

const char* nameOf(RecoveryMethod method);

/// One completed recovery.
struct Recovery {
  std::vector<int> failedRanks;  ///< as numbered at launch
  int iteration = 0;             ///< the furthest that a survivor had come
  int resumedAt = 0;             ///< the iteration that all went back to
  RecoveryMethod method = RecoveryMethod::Exact;
  double seconds = 0;
};

/// Where a solve stands.
struct Progress {
  int iteration = 0;
  double residual = 0;                 ///< the largest scaled residual norm of all columns
  bool leader = false;                 ///< true on one living rank, which should do the printing
  std::vector<double> residuals = {};  ///< the scaled residual norm of each column
};

/// Hears of a solve's progress, on every rank. Its methods must not communicate.
class Observer {
 public:
  virtual ~Observer() = default;
  /// From here on the solve can survive a failure.
  virtual void started(const Progress& /*progress*/) {}
  /// Follows started() if the solve goes on from the pools of an earlier job.
  virtual void resumed(const Progress& /*progress*/) {}
  virtual void iterated(const Progress& /*progress*/) {}
  virtual void entered(Step /*step*/) {}
  virtual void failed(const Progress& /*progress*/, const std::vector<int>& /*launchRanks*/) {}
  virtual void recovered(const Progress& /*progress*/, const Recovery& /*recovery*/) {}
  /// A check has found a vector corrupted. The solve goes back to the last state that passed.
  virtual void corrupted(const Progress& /*progress*/) {}
  virtual void finished(const Progress& /*progress*/) {}
};

/// Passes each event on to several observers.
class ObserverList final : public Observer {
 public:
  void add(std::shared_ptr<Observer> observer) { observers_.push_back(std::move(observer)); }

  void started(const Progress& now) override { tell(&Observer::started, now); }
  void resumed(const Progress& now) override { tell(&Observer::resumed, now); }
  void iterated(const Progress& now) override { tell(&Observer::iterated, now); }
  void entered(Step step) override { tell(&Observer::entered, step); }
  void failed(const Progress& now, const std::vector<int>& launchRanks) override {
    tell(&Observer::failed, now, launchRanks);
  }
  void recovered(const Progress& now, const Recovery& recovery) override {
    tell(&Observer::recovered, now, recovery);
  }
  void corrupted(const Progress& now) override { tell(&Observer::corrupted, now); }
  void finished(const Progress& now) override { tell(&Observer::finished, now); }

 private:
  template <class Event, class... Arguments>
  void tell(Event event, const Arguments&... arguments) const {
    for (const auto& observer : observers_) ((*observer).*event)(arguments...);
  }

  std::vector<std::shared_ptr<Observer>> observers_;
};

}  // namespace ESR
