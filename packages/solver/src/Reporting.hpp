#pragma once

#include "saving/Protection.hpp"

namespace ESR {

// Collective.
Report reportOn(SolveState& solve, const Protection& protection, StopReason reason);

}  // namespace ESR
