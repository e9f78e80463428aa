#include "Command.hpp"

#include <iomanip>

#include "belos/Solvers.hpp"
#include "comm/Roster.hpp"
#include "recover/Command.hpp"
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

std::string describe(const VersionSearch& search, const FoundVersion& generation,
                     const Method* method) {
  const std::vector<int>& missing = generation.missingShards;
  if (missing.empty()) {
    return std::string(generation.needsParity ? "whole by its parity" : "whole") +
           ", can be resumed" +
           (generation.snapshot == 0 ? ""
                                     : " (snapshot " + std::to_string(generation.snapshot) + ")");
  }
  const Scalars scalars = descriptionOf(generation).scalars;
  const auto hasOnlyAPart = [&](int shard) {
    return method != nullptr && method->productInput >= 0 &&
           search.records().has(generation.stamp,
                                Records::vector(*method, {method->productInput}, scalars, shard));
  };
  return (std::all_of(missing.begin(), missing.end(), hasOnlyAPart)
              ? "cannot be resumed: x was not saved for "
              : "cannot be resumed: lacks the rows of ") +
         listRanks(missing);
}

}  // namespace

int runInspect(const std::vector<std::string>& directories, std::ostream& out) {
  PoolDirectories searched;
  for (const std::string& path : directories)
    searched.push_back(std::make_unique<PoolDirectory>(Location{path, {}, false, {}}));
  std::vector<const Method*> methods;
  for (const SolverKind& kind : solverKinds()) methods.push_back(&kind.method);
  const GenerationFormat format(methods);
  const VersionSearch search(MPI_COMM_NULL, std::move(searched), format);
  const CacheCounts caches = listFileCaches(directories, out);
  if (search.pools().empty() && caches.found == 0) out << "There are no pools.\n";
  for (const FoundPool& pool : search.pools())
    out << pool.path << ": " << describe(pool.listing) << '\n';

  if (!search.versions().empty()) out << "\nepoch  iteration  ranks        rows   residual\n";
  bool resumable = caches.recoverable > 0;
  bool unflushed = false;
  for (const FoundVersion& generation : search.versions()) {
    const Description about = descriptionOf(generation);
    const Method* method = format.methodOf(generation.marker.key.entry);
    out << std::setw(5) << generation.epoch << std::setw(11) << about.scalars.iteration
        << std::setw(7) << about.shards << std::setw(12) << about.rows << std::setw(11)
        << std::scientific << std::setprecision(2) << about.scalars.largestScaledResidual() << "  "
        << describe(search, generation, method)
        << (about.scalar == scalarName ? "" : ", in " + about.scalar) << '\n';
    resumable = resumable || generation.missingShards.empty();
    unflushed = unflushed || generation.unflushed;
  }
  if (unflushed) {
    out << "These were not flushed. Only a resume, which has A and b, can test that they are "
           "whole.\n";
  }
  return resumable ? 0 : 1;
}

}  // namespace ESR
