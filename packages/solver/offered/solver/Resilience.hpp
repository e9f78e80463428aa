// The Resilience sublist, as both a Context and a solver read it.
#pragma once

#include "solver/ParameterReader.hpp"
#include "solver/PreconditionerSpec.hpp"
#include "solver/Settings.hpp"

namespace ESR {

struct Resilience {
  Settings settings;
  PreconditionerSpec recoverySolver = PreconditionerSpec::jacobi();
  bool continueAfterFailure = false;
  int spareRanks = 0;
  int storageRanks = 0;
};

void readSpec(ParameterReader& reader, PreconditionerSpec& spec, const std::string& types);
void readResilience(ParameterReader& top, Resilience& parameters);

}  // namespace ESR
