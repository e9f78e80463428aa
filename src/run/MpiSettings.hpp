// The settings of Open MPI that ULFM needs, merged with the user's own.
#pragma once

#include <map>

#include "Options.hpp"

namespace ESR::Run {

struct MpiSettings {
  std::map<std::string, std::string> variables;  // for mpirun's environment
  std::vector<std::string> notes;                // where ULFM and the user's choice are at odds
};

// Reads the environment, and changes the values of any `--mca` in `options`.
MpiSettings settleMpiSettings(Options& options);

}  // namespace ESR::Run
