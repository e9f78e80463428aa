#pragma once

#include <Teuchos_ParameterList.hpp>

#include "Command.hpp"

namespace ESR {

// The solver's list: the command's defaults, then the parameter file, then the options.
// Throws InvalidInput.
Teuchos::ParameterList parametersFor(const SolveOptions& options);

}  // namespace ESR
