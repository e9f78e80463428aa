// The further part of a method that builds a basis, and moves x and r only when a cycle ends. The
// basis is never saved. Its third vector is the x that it has reached, and is formed on demand.
#pragma once

#include "ESR_Report.hpp"
#include "solver/State.hpp"

namespace ESR::ESR_INSTANCE {

// All but hasEnded() are collective.
class Cycles {
 public:
  virtual ~Cycles() = default;

  virtual bool hasEnded() const = 0;
  // Or says why there is none.
  virtual std::optional<StopReason> beginNext(State& state, const Stopping& stopping) = 0;
  // So that a generation may pin it.
  virtual void formLatest(State& state) = 0;
  // Takes that vector for the solution, and frees the basis to make room for the report. A failure
  // from here on repeats the cycle.
  virtual void finish(State& state) = 0;
  // Whether that vector is the one that the scalars were saved with.
  virtual bool latestMatches(const State& state) = 0;
  // The left preconditioner has been replaced. Keeps the scaled residual norms as they were.
  virtual void rescale(State& state) = 0;
  // If Iteration::reconstruct() has re-formed a basis that proves sound, takes the scalars on to
  // its last step and returns true.
  virtual bool rejoin(State& state, const Stopping& stopping) = 0;
};

// x = the latest x. The residual and the cycle no longer go with it.
inline void takeLatest(State& state, int rows) {
  state.copyIfPinned(rows);
  copyRows(state.vectors()[Method::latest], state.solution(), rows);
}

}  // namespace ESR::ESR_INSTANCE
