// Tests the iteration's invariants every so often, and goes back to the last state that passed.
#pragma once

#include "Stand.hpp"

namespace ESR {

// Collective. Iteration::run(), with the stand's Check Period. `alarm` is called before each
// rollback. The count of iterations does not go back, since the generations are named by it.
StopReason runAudited(Stand& stand, IterationHooks& hooks, const std::function<void()>& alarm);

}  // namespace ESR
