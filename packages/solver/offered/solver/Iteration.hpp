// The preconditioned conjugate gradient method. It knows nothing of failures or policies.
#pragma once

#include <optional>

#include "ESR_Report.hpp"
#include "solver/Period.hpp"
#include "solver/ResidualUpdate.hpp"

namespace ESR {

// What goes on beside the recurrence. By default, nothing.
class IterationHooks {
 public:
  virtual ~IterationHooks() = default;
  virtual void beforeProduct(const State& /*state*/) {}
  // The answer rides in the reduction of pᵀq, so that protection needs none of its own.
  virtual bool stillSaving(const State& /*state*/) { return false; }
  virtual void nobodyIsSaving() {}
  // These ride in the same reduction.
  virtual bool wantsToStop() { return false; }
  virtual Costs costs() { return {}; }
  virtual void summedCosts(const State& /*state*/, const Costs& /*ofAllRanks*/) {}
  virtual void iterated(const Scalars& /*scalars*/, const PerColumn& /*alpha*/) {}
};

// All methods are collective. The arguments of the constructor must outlive the object.
class Iteration {
 public:
  Iteration(Product& product, const Preconditioner& preconditioner,
            const Teuchos::RCP<const Map>& map, MPI_Comm comm, int width);

  // Given x and r, sets p = z and the scalars that go with them.
  void restart(State& state);

  // Each column's rᵀP r.
  PerColumn rho(const State& state);

  StopReason run(State& state, const Stopping& stopping, IterationHooks& hooks) {
    return *runFor(-1, state, stopping, hooks);
  }
  // Returns nothing if it has done that many iterations and there is more to do.
  std::optional<StopReason> runFor(int iterations, State& state, const Stopping& stopping,
                                   IterationHooks& hooks);

 private:
  bool sumWithRiders(PerColumn& sums, const State& state, IterationHooks& hooks);
  PerColumn updateResidual(const PerColumn& alpha, const Slot& now, const Slot& next);

  Product& product_;
  std::unique_ptr<ResidualUpdate> update_;
  MPI_Comm comm_;
  OwnedColumns q_;
};

}  // namespace ESR
