// The solver's parameter list, parsed once into typed values.
#pragma once

#include <iostream>

#include "solver/Multigrid.hpp"
#include "solver/Resilience.hpp"

namespace ESR::ESR_INSTANCE {

struct OutputSettings {
  int verbosity = 0;
  int style = 0;
  int frequency = -1;
  bool largestResidualOnly = false;
  Teuchos::RCP<std::ostream> stream = Teuchos::rcpFromRef(std::cout);
  std::string label = "Belos";
};

struct Parameters : Resilience {
  PreconditionerSpec preconditioner;
  Geometry geometry;  // taken out of that
  OutputSettings output;
  std::vector<std::string> warnings;  // of what has no effect, beyond those that settle() gives
  Teuchos::ParameterList described;   // every parameter, with its value and documentation
};

// Throws InvalidInput. Unknown names at the top level pass, as they do in Belos' CG, unless they
// are ESR's own, misspelt or misplaced.
Parameters readParameters(const Teuchos::ParameterList& given,
                          const std::string& solver = "ESR PCG");

// Gives MueLu these coordinates and this null space in place of the list's.
void replaceGeometry(Teuchos::ParameterList& given, const Geometry& geometry);

Teuchos::RCP<const Teuchos::ParameterList> validParameters(const std::string& name = "ESR PCG");

}  // namespace ESR::ESR_INSTANCE
