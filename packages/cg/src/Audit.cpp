#include "Audit.hpp"

#include "Recovery.hpp"
#include "Residuals.hpp"
#include "Warning.hpp"

namespace ESR {
namespace {

bool isSound(Stand& stand) {
  // An error in p leaves pᵀr / ρ − 1 as it is ever after. One as small as this slows nothing down.
  constexpr double harmless = 1e-5;
  return residualMatches(stand.system, stand.state, stand.ledger.settings.stopping.tolerance,
                         stand.ledger.initialResidual) &&
         directionMatches(stand.system, stand.state, harmless) &&
         directionIsConjugate(stand.system, stand.state);
}

// A generation may have pinned the current slot.
void restartInPlace(Stand& stand) {
  const Slot& before = stand.state.vectors();
  const Slot& slot = stand.state.moveToUnpinnedSlot();
  if (&slot != &before) copyRows(before.x, slot.x, stand.system.rows());
  restartFromX(stand);
  if (stand.generations) stand.generations->saveNextInFull();
}

// For invariants that fail on every try. Convergence still counts only if r is b − A x.
StopReason runUnaudited(Stand& stand, IterationHooks& hooks) {
  const Stopping& stopping = stand.ledger.settings.stopping;
  warnOnce(stand.system.rank == 0,
           "CG's invariants fail on every try, so only the end is checked. Is the preconditioner "
           "symmetric and constant?");
  for (;;) {
    const StopReason reason = stand.system.iteration.run(stand.state, stopping, hooks);
    if (reason != StopReason::Converged ||
        residualMatches(stand.system, stand.state, stopping.tolerance,
                        stand.ledger.initialResidual))
      return reason;
    restartInPlace(stand);
  }
}

}  // namespace

StopReason runAudited(Stand& stand, IterationHooks& hooks, const std::function<void()>& alarm) {
  const Settings& settings = stand.ledger.settings;
  System& system = stand.system;
  State& state = stand.state;
  if (settings.checkPeriod == 0) return system.iteration.run(state, settings.stopping, hooks);
  if (!isSound(stand)) restartInPlace(stand);

  State trusted(State::inRam(system.product, system.width()));
  trusted.assign(state, system.rows());
  constexpr int mostAlarmsInARow = 3;
  for (int alarms = 0;;) {
    const std::optional<StopReason> reason =
        system.iteration.runFor(settings.checkPeriod, state, settings.stopping, hooks);
    if (isSound(stand)) {
      if (reason) return *reason;
      trusted.assign(state, system.rows());
      alarms = 0;
      continue;
    }
    if (alarms++ == mostAlarmsInARow) return runUnaudited(stand, hooks);
    alarm();
    const int reached = state.scalars.iteration;
    stand.ledger.corruptions.push_back(reached);
    stand.ledger.repeatedIterations += reached - trusted.scalars.iteration;
    stand.ledger.lanczos.rollBack(trusted.scalars.iteration, false);
    trusted.scalars.iteration = reached;
    state.assign(trusted, system.rows());
    if (stand.generations) stand.generations->saveNextInFull();
    // The copy is memory like any other.
    if (!isSound(stand)) restartInPlace(stand);
  }
}

}  // namespace ESR
