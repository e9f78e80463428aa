// The solver's parameter list, parsed once into typed values.
#pragma once

#include <iostream>

#include "ParameterReader.hpp"
#include "cg/src/Multigrid.hpp"
#include "cg/src/PreconditionerSpec.hpp"
#include "cg/src/Settings.hpp"

namespace ESR {

struct OutputSettings {
  int verbosity = 0;
  int style = 0;
  int frequency = -1;
  bool largestResidualOnly = false;
  Teuchos::RCP<std::ostream> stream = Teuchos::rcpFromRef(std::cout);
  std::string label = "Belos";
};

struct Parameters {
  Settings settings;
  PreconditionerSpec preconditioner;
  Geometry geometry;  // taken out of that
  PreconditionerSpec recoverySolver = PreconditionerSpec::jacobi();
  bool continueAfterFailure = false;
  int spareRanks = 0;
  int storageRanks = 0;
  OutputSettings output;
  std::vector<std::string> warnings;  // of what has no effect, beyond those that settle() gives
  Teuchos::ParameterList described;   // every parameter, with its value and documentation
};

// Throws InvalidInput. Unknown names at the top level pass, as they do in Belos' CG, unless they
// are ESR's own, misspelt or misplaced.
Parameters readParameters(const Teuchos::ParameterList& given);

// Gives MueLu these coordinates and this null space in place of the list's.
void replaceGeometry(Teuchos::ParameterList& given, const Geometry& geometry);

Teuchos::RCP<const Teuchos::ParameterList> validParameters();

}  // namespace ESR
