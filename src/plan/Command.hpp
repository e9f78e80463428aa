// `esr plan`.
#pragma once

#include <ostream>

#include "Model.hpp"

namespace ESR {

// Returns the exit status.
int runPlan(const Machine& machine, const Workload& workload, bool asJson, std::ostream& out);

}  // namespace ESR
