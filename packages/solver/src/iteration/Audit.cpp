#include "Audit.hpp"

#include "Residuals.hpp"
#include "comm/Warning.hpp"
#include "recovery/Recovery.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

bool isSound(SolveState& solve) {
  // An error of this size in the method's own vectors stays, but slows nothing down.
  const double harmless = 10 * Precision::loose();
  return residualMatches(solve.system, solve.state, solve.history.settings.stopping.tolerance,
                         solve.history.initialResidual) &&
         solve.system.iteration->vectorsMatch(solve.state, harmless) &&
         solve.system.iteration->invariantsHold(solve.state);
}

void restartInPlace(SolveState& solve) {
  solve.state.copyIfPinned(solve.system.rows());
  restartFromX(solve);
  if (solve.generations) solve.generations->saveNextInFull();
}

// For invariants that fail on every try. Convergence still counts only if the residual is b − A x.
StopReason runUnaudited(SolveState& solve, IterationHooks& hooks) {
  const Stopping& stopping = solve.history.settings.stopping;
  warnOnce(solve.system.rank == 0,
           std::string("the method's invariants fail on every try, so only the end is checked. Is "
                       "the preconditioner ") +
               (solve.system.method.needsSymmetry ? "symmetric and constant?" : "constant?"));
  for (;;) {
    const StopReason reason = solve.system.iteration->run(solve.state, stopping, hooks);
    if (reason != StopReason::Converged ||
        residualMatches(solve.system, solve.state, stopping.tolerance,
                        solve.history.initialResidual))
      return reason;
    restartInPlace(solve);
  }
}

}  // namespace

StopReason runAudited(SolveState& solve, IterationHooks& hooks,
                      const std::function<void()>& alarm) {
  const Settings& settings = solve.history.settings;
  System& system = solve.system;
  State& state = solve.state;
  if (settings.checkPeriod == 0)
    return system.iteration->runToTheEnd(state, settings.stopping, hooks);
  if (!isSound(solve)) restartInPlace(solve);

  State trusted = system.newState();
  Cycles* cycles = system.iteration->cycles();
  const auto trust = [&] {
    if (cycles != nullptr) cycles->formLatest(state);
    trusted.assign(state, system.rows());
  };
  trust();
  constexpr int mostAlarmsInARow = 3;
  for (int alarms = 0;;) {
    const std::optional<StopReason> reason =
        system.iteration->runFor(settings.checkPeriod, state, settings.stopping, hooks);
    if (isSound(solve)) {
      if (reason) return *reason;
      trust();
      alarms = 0;
      continue;
    }
    if (alarms++ == mostAlarmsInARow) return runUnaudited(solve, hooks);
    alarm();
    const int reached = state.scalars.iteration;
    solve.history.corruptions.push_back(reached);
    solve.history.repeatedIterations += reached - trusted.scalars.iteration;
    solve.history.lanczos.rollBack(trusted.scalars.iteration, false);
    trusted.scalars.iteration = reached;
    state.assign(trusted, system.rows());
    if (cycles != nullptr) restartFromLatest(solve);
    if (solve.generations) solve.generations->saveNextInFull();
    // The copy is memory like any other.
    if (!isSound(solve)) restartInPlace(solve);
  }
}

}  // namespace ESR::ESR_INSTANCE
