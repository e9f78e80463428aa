// What mpirun is told about where to put the ranks.
#pragma once

#include "Options.hpp"

namespace ESR::Run {

std::string nameOfThisMachine();

// The text of its options, of its variables and of its parameter files.
std::string allSettings(const Options& options);

// False if a batch system, an option, a variable or one of mpirun's files may name another host.
bool runsOnThisMachine(const Options& options);

}  // namespace ESR::Run
