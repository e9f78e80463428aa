// From the survivors' SolveState on a broken communicator to a checked one on the new communicator.
#pragma once

#include "saving/Protection.hpp"

namespace ESR::ESR_INSTANCE {

// What the survivors agree to go back to.
struct Selection {
  SolveHistory history;
  Layout layout;
  PreconditionerKind preconditioner = PreconditionerKind::Identity;
  StaticData staticData = StaticData::Replicated;
  int copies = 0;
  ProtectedState contents = ProtectedState::Full;
  Scalars scalars;
  int furthestIteration = 0;

  auto fields() {
    return std::tie(history, layout, preconditioner, staticData, copies, contents, scalars,
                    furthestIteration);
  }
};

struct Recovered {
  std::unique_ptr<SolveState> solve;  // not yet protected
  RecoveryMethod method;
};

// Both are collective, and throw UnrecoverableFailure if too much is lost. recover() goes back one
// more generation if the dead had not finished the selected one. `before` is null on a
// drafted spare.
Selection selectGeneration(const Job& job, const SolveState* before);
Recovered recover(Job& job, Protection& protection, const Request& request,
                  const SolveState* before, Selection& selection, Observer& observer);

// Collective. Checks the solve's state, unless only an estimate of x is `restored`, and forms anew
// what cannot be trusted.
RecoveryMethod checkAndGoOn(SolveState& solve, bool restored, bool samePreconditioner);
// Collective. Starts the method anew from the solve's x, and has it get at least as far as it was.
void restartFromX(SolveState& solve);
// Collective. Begins a cycle from the state's latest x, or from its x if that is damaged.
void restartFromLatest(SolveState& solve);

}  // namespace ESR::ESR_INSTANCE
