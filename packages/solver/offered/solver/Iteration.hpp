// A method's recurrence, and the loop that runs it. Neither knows of failures or policies.
#pragma once

#include "ESR_Report.hpp"
#include "comm/Collectives.hpp"
#include "solver/Cycles.hpp"
#include "solver/Lanczos.hpp"
#include "solver/Period.hpp"
#include "solver/Preconditioner.hpp"
#include "solver/State.hpp"

namespace ESR::ESR_INSTANCE {

struct LocalSolve;

// What goes on beside the recurrence. By default, nothing.
class IterationHooks {
 public:
  virtual ~IterationHooks() = default;
  virtual void beforeProduct(const State& /*state*/) {}
  // Whether that call has begun to save something. The same on all ranks.
  virtual bool savesInThisStep() { return false; }
  // The answer rides in a reduction of the method's, so that protection needs none of its own.
  virtual bool stillSaving(const State& /*state*/) { return false; }
  virtual void nobodyIsSaving() {}
  // These ride in the same reduction.
  virtual bool wantsToStop() { return false; }
  virtual Costs costs() { return {}; }
  virtual void summedCosts(const State& /*state*/, const Costs& /*ofAllRanks*/) {}
  virtual void foundLanczosStep(const Lanczos::Step& /*step*/) {}
  virtual void iterated(const Scalars& /*scalars*/) {}
};

// What they refer to must outlive the iteration.
struct Operands {
  Product& product;
  const Preconditioner& preconditioner;
  Teuchos::RCP<const Map> map;
  MPI_Comm comm;
  int width;
  const OwnedColumns* rhs;  // null where the caller judges the iterates itself
  CycleSettings cycle = {};
  bool pipelined = false;
};

// What a recovery has of the rows that were lost.
struct LostRows {
  ProtectedState saved;
  Columns ofIterationBefore;  // the product's input, if that is among the saved; may be overwritten
  bool samePreconditioner;
  const LocalSolve& local;  // knows where they begin
  const Iteration* before;  // on the broken communicator; null on a drafted spare
};

// All methods are collective.
class Iteration : protected Operands {
 public:
  explicit Iteration(const Operands& operands)
      : Operands(operands), rows(product.rows()), sweeps(rows, width) {}
  virtual ~Iteration() = default;

  // Given the solution and its residual, sets the other vectors and the scalars that go with them.
  void restart(State& state);

  StopReason run(State& state, const Stopping& stopping, IterationHooks& hooks) {
    return *runFor(-1, state, stopping, hooks);
  }
  // The same, if all that is wanted of a converged state is the solution and the residual.
  StopReason runToTheEnd(State& state, const Stopping& stopping, IterationHooks& hooks) {
    convergenceIsTheEnd = true;
    return run(state, stopping, hooks);
  }
  // Returns nothing if there is more to do after that many iterations, or at the end of a cycle.
  std::optional<StopReason> runFor(int iterations, State& state, const Stopping& stopping,
                                   IterationHooks& hooks) {
    hasLookedAhead = false;
    return goOnFor(iterations, state, stopping, hooks);
  }
  // The same, if the state's vectors are as the last run left them and this object is unused since.
  std::optional<StopReason> goOnFor(int iterations, State& state, const Stopping& stopping,
                                    IterationHooks& hooks);

  // Forms the lost rows of the vectors that were not saved, and returns whether it has. A solution
  // that was not saved is left to the caller, who forms it from the residual.
  virtual bool reconstruct(const State& /*state*/, const LostRows& /*lost*/) { return true; }

  // Scalars::measure for the state's residual, under the preconditioner as it is now.
  virtual PerColumn measure(const State& state) = 0;
  // Whether that preconditioner is the one that the state was reached with.
  virtual bool preconditionerMatches(const State& state) = 0;
  // Whether the method's own vectors fit the residual and the scalars. Stale ones must not.
  virtual bool vectorsMatch(const State& state, double relative) = 0;
  // Any further invariants, for an audit. These may cost products.
  virtual bool invariantsHold(const State& /*state*/) { return true; }
  // Null unless Method::hasCycles.
  virtual Cycles* cycles() { return nullptr; }

 protected:
  // See restart(), which has made the scalars zero.
  virtual void start(State& state) = 0;
  // One iteration, or why there is none. It calls sumWithRiders() once, after its first product,
  // which only the last may leave out. If the step saves, it calls that before it changes the
  // state. It writes to State::moveToUnpinnedSlot().
  virtual std::optional<StopReason> step(State& state, const Stopping& stopping,
                                         IterationHooks& hooks) = 0;

  // Whether the solve is over, before each step. If not, some column must be active. It may start
  // anew to that end.
  virtual std::optional<StopReason> judge(State& state, const Stopping& stopping);

  // Sums over the ranks, during the other work if there is any. Returns false if a rank wants to
  // stop.
  bool sumWithRiders(PerColumn& sums, const State& state, IterationHooks& hooks,
                     const std::function<void()>& otherWork = {}) const;
  // As many values, since MPI picks its order of summation by the length, and the clock decides
  // which steps save.
  void sumWithoutRiders(PerColumn& sums) const;
  // A step must leave the solution and the residual of any other column as they are.
  static bool isActive(const Scalars& scalars, int column, const Stopping& stopping);
  // From its square. `smallestSum` is the least of the sums of squares that the next step needs.
  static void setResidualNorm(Scalars& scalars, int column, double square, double smallestSum);
  // Of the preconditioner, at the cost of one application.
  const PerColumn& fingerprint();
  bool hasFingerprint(const PerColumn& expected);

  template <class Body>
  PerColumn sumsOf(int count, const Body& body) const {
    PerColumn sums = sweeps.fuse("ESR::sums", count, body);
    sumOverRanks(comm, sums);
    return sums;
  }

  const int rows;
  const Sweeps sweeps;
  bool hasLookedAhead = false;  // so that the next step's product is known
  bool convergenceIsTheEnd = false;

 private:
  PerColumn fingerprint_;
};

// Numbers near underflow have no digits to compare.
bool allClose(const PerColumn& values, const PerColumn& expected, double relative,
              double nearUnderflow = Precision::nearUnderflow());

}  // namespace ESR::ESR_INSTANCE
