#include "Depots.hpp"

#include <climits>
#include <filesystem>

#include "InvariantPolicy.hpp"
#include "comm/src/Roster.hpp"
#include "nvram/src/RemoteDepot.hpp"
#include "store/src/Placement.hpp"

namespace ESR {
namespace {

Location locationOf(const NvramSettings& settings, const std::string& directory,
                    const PoolPlaces& places) {
  return {directory, settings.medium, settings.oneSided, {}, settings.runName, places.retained};
}

}  // namespace

Depots depotsToWrite(const Job& job, PolicyKind policy, const NvramSettings& settings,
                     const PoolPlaces& places, int mirrors) {
  Depots depots;
  if (policy == PolicyKind::LocalNvram) {
    depots.push_back(std::make_unique<LocalDepot>(
        locationOf(settings, places.directories.of(job.launchRank()), places)));
  }
  if (policy == PolicyKind::LocalNvram || job.servers().empty()) return depots;
  std::vector<unsigned long long> nodes;
  for (const int server : job.servers()) nodes.push_back(job.nodeOf(server));
  const Placement placement(numberDomains(nodes, FailureDomain::Auto, mirrors));
  for (const int server : placement.holders(job.rank() % placement.ranks(), mirrors + 1)) {
    depots.push_back(makeRemoteDepot(job.serviceComm(), job.serviceRankOf(job.servers()[server]),
                                     locationOf(settings, settings.directory, places)));
  }
  return depots;
}

Depots depotsToSearch(const Job& job, const NvramSettings& settings, const PoolPlaces& places) {
  Depots depots = places.directories.shareOfThisRank(job, locationOf(settings, "", places));
  for (auto& depot : depots) depot = withRings(std::move(depot));
  if (!settings.snapshotDirectory.empty()) depots.push_back(snapshotDepot(job, settings, places));
  return depots;
}

std::unique_ptr<Depot> snapshotDepot(const Job& job, const NvramSettings& settings,
                                     const PoolPlaces& places) {
  return std::make_unique<LocalDepot>(Location{settings.snapshotDirectory,
                                               MediumKind::File,
                                               false,
                                               {job.rank(), job.size()},
                                               settings.runName,
                                               places.retained});
}

std::string whyUnwritable(const std::string& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (access((directory + "/").c_str(), W_OK | X_OK) == 0) return {};
  return "cannot write in " + directory + ": " + (error ? error.message() : std::strerror(errno));
}

void removeAllPools(const Job& job, const NvramSettings& settings, PoolPlaces places) {
  places.retained.groups.clear();
  for (const auto& depot : depotsToSearch(job, settings, places)) {
    try {
      depot->removePools(INT_MAX, std::nullopt);
      depot->removeSnapshotsBefore(INT_MAX);
    } catch (const ProcessFailure&) {
      continue;
    }
  }
}

}  // namespace ESR
