#include "Depots.hpp"

#include <climits>
#include <filesystem>

#include "InvariantPolicy.hpp"
#include "comm/src/Roster.hpp"
#include "nvram/src/RemoteDepot.hpp"
#include "store/src/Placement.hpp"

namespace ESR {
namespace {

// The part of a node's files that falls to one of `ranks`.
Share shareOf(const Job& job, const std::vector<int>& ranks, int launchRank) {
  Share share{0, 0};
  for (const int rank : ranks) {
    if (rank == launchRank) share.index = share.count;
    if (job.nodeOf(rank) == job.nodeOf(launchRank)) ++share.count;
  }
  return share;
}

Location locationOf(const NvramSettings& settings, Share share) {
  return {settings.directory, settings.medium, settings.oneSided, share, settings.runName};
}

std::unique_ptr<Depot> localDepot(const Job& job, const NvramSettings& settings) {
  return withRings(std::make_unique<LocalDepot>(
      locationOf(settings, shareOf(job, job.members(), job.launchRank()))));
}

std::unique_ptr<Depot> remoteDepot(const Job& job, const NvramSettings& settings, int server) {
  const int launchRank = job.servers()[server];
  return makeRemoteDepot(job.serviceComm(), job.serviceRankOf(launchRank),
                         locationOf(settings, shareOf(job, job.servers(), launchRank)));
}

}  // namespace

Depots depotsToWrite(const Job& job, PolicyKind policy, const NvramSettings& settings,
                     int mirrors) {
  Depots depots;
  if (policy == PolicyKind::LocalNvram) depots.push_back(localDepot(job, settings));
  if (policy == PolicyKind::LocalNvram || job.servers().empty()) return depots;
  std::vector<unsigned long long> nodes;
  for (const int server : job.servers()) nodes.push_back(job.nodeOf(server));
  const Placement placement(numberDomains(nodes, FailureDomain::Auto, mirrors));
  for (const int server : placement.holders(job.rank() % placement.ranks(), mirrors + 1)) {
    depots.push_back(remoteDepot(job, settings, server));
  }
  return depots;
}

Depots depotsToSearch(const Job& job, PolicyKind policy, const NvramSettings& settings) {
  Depots depots;
  if (policy == PolicyKind::LocalNvram) {
    depots.push_back(localDepot(job, settings));
  } else {
    for (int server = job.rank(); server < static_cast<int>(job.servers().size());
         server += job.size()) {
      depots.push_back(remoteDepot(job, settings, server));
    }
  }
  if (!settings.snapshotDirectory.empty()) depots.push_back(snapshotDepot(job, settings));
  return depots;
}

std::unique_ptr<Depot> snapshotDepot(const Job& job, const NvramSettings& settings) {
  return std::make_unique<LocalDepot>(Location{settings.snapshotDirectory,
                                               MediumKind::File,
                                               false,
                                               {job.rank(), job.size()},
                                               settings.runName});
}

std::string whyUnwritable(const std::string& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (access((directory + "/").c_str(), W_OK | X_OK) == 0) return {};
  return "cannot write in " + directory + ": " + (error ? error.message() : std::strerror(errno));
}

void removeAllPools(const Job& job, PolicyKind policy, const NvramSettings& settings) {
  for (const auto& depot : depotsToSearch(job, policy, settings)) {
    try {
      depot->removePools(INT_MAX, std::nullopt);
      depot->removeSnapshotsBefore(INT_MAX);
    } catch (const ProcessFailure&) {
      continue;
    }
  }
}

}  // namespace ESR
