// Going on from the pools of an earlier job, on any number of ranks.
#pragma once

#include "solver/Records.hpp"
#include "solver/SolveState.hpp"

namespace ESR::ESR_INSTANCE {

// Of the generations of the solve's method and system.
GenerationFormat formatFor(const SolveState& solve);

// Collective. Warns of what is damaged or missing, and returns false if nothing whole is left. The
// pools that may have more are retained in the solve's history. Throws InvalidInput for those of
// another scalar.
bool loadFurthestGeneration(const VersionSearch& search, SolveState& solve);

}  // namespace ESR::ESR_INSTANCE
