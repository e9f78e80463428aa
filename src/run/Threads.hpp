// Where the ranks' threads run. Left to itself, mpirun may bind a rank and all its threads to one
// core.
#pragma once

#include <optional>

#include "MpiSettings.hpp"

namespace ESR::Run {

extern const bool trilinosHasOpenMp;

// Of those that this process may use. A core's hardware threads count as one.
int countCores();

// Adds to mpirun's options and variables, but leaves the user's own as they are. `coresHere` is
// given if the job runs on this machine.
void placeThreads(Options& options, MpiSettings& settings, std::optional<int> coresHere);

}  // namespace ESR::Run
