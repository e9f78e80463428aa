#pragma once

#include <Teuchos_Comm.hpp>
#include <Teuchos_ParameterList.hpp>
#include <atomic>

#include "ESR_Job.hpp"

namespace ESR {

namespace Details {
class Manager;
}

/// For an application that outlives failures: the communicator to work on, and the spares.
///
///     auto context = Teuchos::rcp(new ESR::Context(MPI_COMM_WORLD, resilience));
///     solver.setContext(context);
///     context->run([&] {
///       if (!context->joinedSolve()) {
///         solver.setProblem(assemble(context->comm()));
///         solver.solve();
///       }
///       use(ESR::lastOutcome(solver).problem->getLHS());
///     });
///
/// Destroy it before MPI_Finalize.
class Context {
 public:
  /// Collective. Sets aside the highest ranks as "Spare Ranks" and then "Storage Ranks". The rest
  /// of `resilience` gives the defaults of the solvers that use this context.
  explicit Context(MPI_Comm parent, const Teuchos::ParameterList& resilience = {});
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// Runs `application` on the working ranks, and from its start again after a failure outside a
  /// solve. Spares and storage ranks wait in here, and return false if they were never drafted.
  /// The pools of the last solve are removed when this returns.
  bool run(const std::function<void()>& application);

  /// True on a spare that enters the application after helping to finish the solve that drafted
  /// it. The other ranks are just returning from that solve(), so it must skip to the same place.
  bool joinedSolve() const { return joinedSolve_; }

  /// The working ranks. Each failure replaces it. Null on a waiting spare.
  Teuchos::RCP<const Teuchos::Comm<int>> comm() const;

  /// Has the solve end at its next iteration on all ranks, with StopReason::StopRequested. Under an
  /// NVRAM policy it first saves a generation to resume from. Safe to call from a signal handler,
  /// on any working rank.
  void requestStop() noexcept { stopRequested_ = true; }

  /// For launch ranks, and for a Store.
  Job& job() { return job_; }

 private:
  friend class Details::Manager;

  void removeFinishedPools();

  Teuchos::ParameterList resilience_;
  Job job_;
  std::vector<Details::Manager*> solvers_;  // by activity, less 1; null once destroyed
  std::function<void()> removeFinishedPools_;
  std::atomic<bool> stopRequested_{false};
  bool running_ = false;
  bool joinedSolve_ = false;
  mutable Teuchos::RCP<const Teuchos::Comm<int>> comm_;
  mutable int commEpoch_ = -1;
};

}  // namespace ESR
