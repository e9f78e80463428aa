// The solver's parameter list, parsed once into typed values.
#pragma once

#include <iostream>

#include "ParameterReader.hpp"
#include "cg/src/Ifpack2.hpp"
#include "cg/src/Settings.hpp"

namespace ESR {

struct OutputSettings {
  int verbosity = 0;
  int style = 0;
  int frequency = -1;
  Teuchos::RCP<std::ostream> stream = Teuchos::rcpFromRef(std::cout);
  std::string label = "Belos";
};

struct Parameters {
  Settings settings;
  Ifpack2Spec preconditioner;
  Ifpack2Spec recoverySolver = Ifpack2Spec::jacobi();
  bool continueAfterFailure = false;
  int spareRanks = 0;
  int storageRanks = 0;
  OutputSettings output;
  Teuchos::ParameterList described;  // every parameter, with its value and documentation
};

// Throws InvalidInput. Unknown names are errors in ESR's sublists only, as Belos' CG ignores them.
Parameters readParameters(const Teuchos::ParameterList& given);

Teuchos::RCP<const Teuchos::ParameterList> validParameters();

}  // namespace ESR
