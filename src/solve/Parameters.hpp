#pragma once

#include <Teuchos_ParameterList.hpp>

#include "Command.hpp"

namespace ESR {

// The solver's list: the command's defaults, then the parameter file, then the options.
// Throws InvalidInput.
Teuchos::ParameterList parametersFor(const SolveOptions& options);

// Warnings of the options that have no effect, where the solver itself cannot know of them.
std::vector<std::string> idleOptions(const SolveOptions& options,
                                     const Teuchos::ParameterList& list);

}  // namespace ESR
