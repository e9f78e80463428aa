#include "solver/PoolPlaces.hpp"

#include <climits>
#include <filesystem>

#include "comm/Roster.hpp"
#include "solver/InvariantPolicy.hpp"
#include "storage/Placement.hpp"
#include "storage/RemoteDirectory.hpp"

namespace ESR {
namespace {

Location locationOf(const NvramSettings& settings, const std::string& directory,
                    const PoolPlaces& places) {
  return {directory, settings.medium, settings.oneSided, {}, settings.runName, places.retained};
}

}  // namespace

PoolDirectories depotsToWrite(const Job& job, PolicyKind policy, const NvramSettings& settings,
                              const PoolPlaces& places, int mirrors) {
  PoolDirectories directories;
  if (policy == PolicyKind::LocalNvram) {
    directories.push_back(std::make_unique<LocalDirectory>(
        locationOf(settings, places.directories.of(job.launchRank()), places)));
  }
  if (policy == PolicyKind::LocalNvram || job.servers().empty()) return directories;
  std::vector<unsigned long long> nodes;
  for (const int server : job.servers()) nodes.push_back(job.nodeOf(server));
  const Placement placement(numberDomains(nodes, FailureDomain::Auto, mirrors));
  for (const int server : placement.holders(job.rank() % placement.ranks(), mirrors + 1)) {
    directories.push_back(makeRemoteDirectory(job.serviceComm(),
                                              job.serviceRankOf(job.servers()[server]),
                                              locationOf(settings, settings.directory, places)));
  }
  return directories;
}

PoolDirectories depotsToSearch(const Job& job, const NvramSettings& settings,
                               const PoolPlaces& places) {
  PoolDirectories directories =
      places.directories.shareOfThisRank(job, locationOf(settings, "", places));
  for (auto& directory : directories) directory = withRings(std::move(directory));
  if (!settings.snapshotDirectory.empty())
    directories.push_back(snapshotDepot(job, settings, places));
  return directories;
}

std::unique_ptr<PoolDirectory> snapshotDepot(const Job& job, const NvramSettings& settings,
                                             const PoolPlaces& places) {
  return std::make_unique<LocalDirectory>(Location{settings.snapshotDirectory,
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
  for (const auto& directory : depotsToSearch(job, settings, places)) {
    try {
      directory->removePools(INT_MAX, std::nullopt);
      directory->removeSnapshotsBefore(INT_MAX);
    } catch (const ProcessFailure&) {
      continue;
    }
  }
}

}  // namespace ESR
