// What can be known of the files that the options name before any of them is read or written.
// Both throw InvalidInput on this rank.
#pragma once

#include "Command.hpp"

namespace ESR {

void checkInputs(const SolveOptions& options, int ranks);
// They can be written, and destroy neither an input nor each other.
void checkOutputs(const SolveOptions& options);

}  // namespace ESR
