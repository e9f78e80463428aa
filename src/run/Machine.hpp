// Whether mpirun could put a rank on another machine.
#pragma once

#include "Options.hpp"

namespace ESR::Run {

// False if a batch system, an option, a variable or one of mpirun's files may name another host.
bool runsOnThisMachine(const Options& options);

}  // namespace ESR::Run
