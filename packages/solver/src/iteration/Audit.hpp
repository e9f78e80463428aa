// Tests the iteration's invariants every so often, and goes back to the last state that passed.
#pragma once

#include "solver/SolveState.hpp"

namespace ESR::ESR_INSTANCE {

// Collective. Iteration::run(), with the solve's Check Period. `alarm` is called before each
// rollback. The count of iterations does not go back, since the generations are named by it.
StopReason runAudited(SolveState& solve, IterationHooks& hooks, const std::function<void()>& alarm);

}  // namespace ESR::ESR_INSTANCE
