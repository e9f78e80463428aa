// The state at iteration 0, as Belos would have it.
#pragma once

#include "Stand.hpp"

namespace ESR {

// Collective. Sets the stand's state from the request's guess, and magnifies its b if need be.
void setFirstState(const Request& request, Stand& stand);

}  // namespace ESR
