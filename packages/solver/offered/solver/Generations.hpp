// When a generation is saved, and when an older one may go.
//
// A generation is released only after a reduction has shown the next one finished on all ranks. So
// whenever a failure strikes, the oldest of the survivors' newest generations is held by them all.
#pragma once

#include <optional>

#include "comm/Stopwatch.hpp"
#include "solver/Period.hpp"
#include "solver/Policy.hpp"

namespace ESR::ESR_INSTANCE {

class Generations {
 public:
  Generations(std::unique_ptr<Policy> policy, int period, ProtectedState contents)
      : period_(period), contents_(contents), policy_(std::move(policy)) {}

  // Collective. Saves the state that a solve starts or goes on from. It is saved in full, since no
  // earlier iteration exists on this communicator.
  void open(const State& state);

  // The calls of IterationHooks.
  void beforeProduct(const State& state);
  bool savesInThisStep() const { return savesInThisStep_; }
  bool stillSaving(const State& state);
  void nobodyIsSaving();
  Costs costs() const { return meter_.costs(); }
  void averagedCosts(const State& state, const Costs& costs);

  // Before open(), for a method that has Cycles. A generation is then due whenever a cycle begins,
  // and after a period only if `alsoWithin`. Each is waited for, as the basis that goes with the
  // one before is about to be overwritten.
  void followCycles(std::function<void()> formLatest, bool alsoWithin) {
    formLatest_ = std::move(formLatest);
    periodic_ = alsoWithin;
  }

  // The state has been replaced, so that the iteration before it is not the one that was kept.
  void saveNextInFull() { nextInFull_ = true; }

  // From here on the period follows the measured costs.
  void tunePeriod(double meanTimeBetweenFailures) {
    meanTimeBetweenFailures_ = meanTimeBetweenFailures;
  }
  int period() const { return period_; }
  // Over the ranks.
  const Costs& meanCosts() const { return meanCosts_; }

  // Collective. Saves a state that another job can go on from.
  void saveInFull(const State& state, MPI_Comm comm);

  // Collective. At the end of a solve, finishes this rank's part of what is being saved.
  void close();

  // The newest generation that this rank knows to be complete everywhere.
  const Generation& standing() const { return standing_; }
  // The newest generation of which this rank has finished its part.
  const Generation& newest() const { return finished_ ? *saving_ : standing_; }
  const Generation& at(int iteration) const;
  Policy& policy() const { return *policy_; }

 private:
  Generation generationOf(const State& state, ProtectedState contents) const;
  // Gives the policy the generation, with its vectors on the host.
  void begin(const Generation& generation, bool productFollows);
  void beginIfOnItsWay();

  std::function<void()> formLatest_;  // empty without cycles
  bool periodic_ = true;
  int period_;
  ProtectedState contents_;
  bool savesInThisStep_ = false;
  bool nextInFull_ = false;
  long long due_ = 0;
  std::optional<double> meanTimeBetweenFailures_;  // nothing for a fixed period
  CostMeter meter_;
  Costs meanCosts_;
  std::optional<Stopwatch> sinceProduct_;
  bool protecting_ = false;   // in the iteration that began then
  bool onlyWaiting_ = false;  // for a device then, so that its noise is no cost of a generation
  bool measured_ = false;     // a generation, in the iteration before
  Generation standing_;       // known to be complete everywhere
  std::optional<Generation> saving_;
  // While that is on its way from a device: the iteration at which the policy gets it.
  std::optional<long long> arrivesAt_;
  const Method* method_ = nullptr;
  bool finished_ = false;           // this rank's part of saving_
  std::unique_ptr<Policy> policy_;  // last, as its messages may still read the pinned slots
};

}  // namespace ESR::ESR_INSTANCE
