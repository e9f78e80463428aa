#include "Command.hpp"

#include <iomanip>

#include "comm/Roster.hpp"
#include "solver/InvariantPolicy.hpp"
#include "solver/Records.hpp"

namespace ESR {
namespace {

std::string describe(const PoolListing& pool) {
  const std::string run = ", of the run \"" + pool.runName + "\"";
  switch (pool.health) {
    case PoolHealth::Sound:
      return "sound" + run;
    case PoolHealth::Damaged:
      return "damaged in part" + run;
    case PoolHealth::Unreadable:
      return "damaged";
    case PoolHealth::Inaccessible:
      return "cannot be opened";
    case PoolHealth::NewerFormat:
      return "of a newer format";
    default:
      return "in use by a running job" + run;
  }
}

std::string describe(const FoundGeneration& generation) {
  const std::vector<int> missing = generation.missingShards();
  if (missing.empty())
    return generation.snapshot == 0
               ? "whole, can be resumed"
               : "whole, can be resumed (snapshot " + std::to_string(generation.snapshot) + ")";
  if (generation.shardsWithoutX == static_cast<int>(missing.size()))
    return "cannot be resumed: x was not saved for " + listRanks(missing);
  return "cannot be resumed: lacks the rows of " + listRanks(missing);
}

}  // namespace

int runInspect(const std::vector<std::string>& directories, std::ostream& out) {
  std::vector<FoundPool> pools;
  for (const std::string& path : directories) {
    const auto directory =
        withRings(std::make_unique<LocalDirectory>(Location{path, {}, false, {}}));
    for (FoundPool& pool : examine(*directory)) pools.push_back(std::move(pool));
  }
  if (pools.empty()) out << "There are no pools.\n";
  for (const FoundPool& pool : pools) out << pool.path << ": " << describe(pool.listing) << '\n';

  const std::vector<FoundGeneration> generations = generationsIn(pools);
  if (!generations.empty()) out << "\nepoch  iteration  ranks        rows   residual\n";
  bool resumable = false;
  for (const FoundGeneration& generation : generations) {
    const Description& about = generation.description;
    out << std::setw(5) << generation.epoch << std::setw(11) << about.scalars.iteration
        << std::setw(7) << about.shards << std::setw(12) << about.rows << std::setw(11)
        << std::scientific << std::setprecision(2) << about.scalars.largestScaledResidual() << "  "
        << describe(generation) << '\n';
    resumable = resumable || generation.resumable();
  }
  if (std::any_of(pools.begin(), pools.end(),
                  [](const FoundPool& pool) { return hasRing(pool.listing); })) {
    out << "These were not flushed. Only a resume, which has A and b, can test that they are "
           "whole.\n";
  }
  return resumable ? 0 : 1;
}

}  // namespace ESR
