// The model is that of Hübner et al., "ReStore", section IV-D: the domains form groups that hold
// the same data. Its inclusion-exclusion sum alternates and cancels, so it is evaluated here in
// equivalent forms whose terms are all positive.
#include "ESR_DataLoss.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "ESR_Errors.hpp"

namespace ESR {
namespace {

void requireWholeGroups(int domains, int replicas) {
  if (replicas < 1 || domains < replicas || domains % replicas != 0) {
    throw InvalidInput("ESR: the data loss model needs a number of replicas (" +
                       std::to_string(replicas) + ") that divides the number of domains (" +
                       std::to_string(domains) + ")");
  }
}

// The chance that `hits` of `failures` random failures among `domains` fall into one group.
double hypergeometric(int domains, int group, int failures, int hits) {
  if (hits > failures || failures - hits > domains - group) return 0;
  double chance = 1;
  for (int i = 0; i < hits; ++i) {
    chance *= static_cast<double>(failures - i) / (domains - i) * (group - i) / (i + 1);
  }
  for (int i = 0; i < group - hits; ++i) {
    chance *= static_cast<double>(domains - failures - i) / (domains - hits - i);
  }
  return chance;
}

}  // namespace

double probabilityOfDataLoss(int domains, int replicas, int failures) {
  requireWholeGroups(domains, replicas);
  failures = std::clamp(failures, 0, domains);
  // loss[f]: the probability for f failures among the groups taken so far.
  std::vector<double> loss(failures + 1);
  for (int size = replicas; size <= domains; size += replicas) {
    for (int f = std::min(failures, size); f >= replicas; --f) {
      double chance = hypergeometric(size, replicas, f, replicas);
      for (int hits = 0; hits < replicas; ++hits) {
        chance += hypergeometric(size, replicas, f, hits) * loss[f - hits];
      }
      loss[f] = chance;
    }
  }
  return loss[failures];
}

// Give each domain a failure time uniform in [0, 1]. No group has gone by t with probability
// (1 - t^r)^g, and the expected count is (domains + 1) times the integral of that.
double expectedFailuresUntilDataLoss(int domains, int replicas) {
  requireWholeGroups(domains, replicas);
  double integral = 1;
  for (int size = replicas; size <= domains; size += replicas) integral *= size / (size + 1.0);
  return (domains + 1.0) * integral;
}

}  // namespace ESR
