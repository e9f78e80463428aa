// Cuts a dead rank's rows into connected pieces, each beside the rank that gets it.
#pragma once

#include "solver/Adoption.hpp"

namespace ESR {

struct Quota {
  int rank;
  double weight;
};

// The rank for each group of `rowBlockSize` rows. None gets more than its quota and one group.
std::vector<int> cutAlongGraph(const LostPart& part, int rowBlockSize,
                               const std::vector<double>& groupWeights,
                               const std::vector<Quota>& quotas);

}  // namespace ESR
