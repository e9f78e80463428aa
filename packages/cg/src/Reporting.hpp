#pragma once

#include "Protection.hpp"

namespace ESR {

// Collective.
Report reportOn(Stand& stand, const Protection& protection, StopReason reason);

}  // namespace ESR
