// The state at iteration 0, as Belos would have it.
#pragma once

#include "solver/SolveState.hpp"

namespace ESR {

// Collective. Sets the solve's state from the request's guess, and magnifies its b if need be.
void setFirstState(const Request& request, SolveState& solve);

}  // namespace ESR
