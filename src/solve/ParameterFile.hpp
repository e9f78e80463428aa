#pragma once

#include <Teuchos_ParameterList.hpp>

namespace ESR {

// A Teuchos XML or YAML list that the solver accepts, with no unknown name at any level. Errors are
// InvalidInput, and name the file and the line.
Teuchos::ParameterList readParameterFile(const std::string& path,
                                         const std::string& solver = "ESR PCG");

}  // namespace ESR
