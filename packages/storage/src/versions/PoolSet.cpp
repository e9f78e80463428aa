#include "storage/PoolSet.hpp"

#include <unistd.h>

#include <climits>
#include <filesystem>

#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "storage/Placement.hpp"
#include "storage/StorageRanks.hpp"

namespace ESR {

PoolSet::PoolSet(MPI_Comm ranks, const Job* job, PoolSettings given, PoolHistory& known,
                 std::string subdirectory)
    : comm(ranks),
      settings(std::move(given)),
      history(known),
      job_(job),
      subdirectory_(std::move(subdirectory)) {
  if (job_ != nullptr) return;
  // The ranks that have one directory on one node share its files.
  const auto places = gatherOnAll(
      comm, thisNode() ^ std::hash<std::string>()(absoluteDirectory(settings.directory)));
  const auto mine = places.begin() + rankIn(comm);
  ownShare_ = {static_cast<int>(std::count(places.begin(), mine, *mine)),
               static_cast<int>(std::count(places.begin(), places.end(), *mine))};
}

Location PoolSet::locationOf(const std::string& directory, Share share) const {
  return {directory + subdirectory_, settings.medium, settings.oneSided, share,
          settings.runName,          history.retained};
}

PoolDirectories PoolSet::toWrite(int mirrors) const {
  PoolDirectories directories;
  if (!settings.onStorageRanks) {
    directories.push_back(std::make_unique<PoolDirectory>(locationOf(
        job_ != nullptr ? history.directories.of(job_->launchRank()) : settings.directory)));
  }
  if (!settings.onStorageRanks || job_->servers().empty()) return directories;
  std::vector<unsigned long long> nodes;
  for (const int server : job_->servers()) nodes.push_back(job_->nodeOf(server));
  const Placement placement(numberDomains(nodes, FailureDomain::Auto, mirrors));
  for (const int server : placement.holders(job_->rank() % placement.ranks(), mirrors + 1)) {
    directories.push_back(makeRemoteDirectory(job_->serviceComm(),
                                              job_->serviceRankOf(job_->servers()[server]),
                                              locationOf(absoluteDirectory(settings.directory))));
  }
  return directories;
}

PoolDirectories PoolSet::toSearch() const {
  PoolDirectories directories;
  if (job_ != nullptr) {
    directories = history.directories.shareOfThisRank(*job_, locationOf(""));
  } else {
    directories.push_back(
        std::make_unique<PoolDirectory>(locationOf(settings.directory, ownShare_)));
  }
  if (!settings.snapshotDirectory.empty()) directories.push_back(ofSnapshots());
  return directories;
}

std::unique_ptr<PoolDirectory> PoolSet::ofSnapshots() const {
  Location location = locationOf(settings.snapshotDirectory, {rankIn(comm), sizeOf(comm)});
  location.medium = MediumKind::File;
  location.oneSided = false;
  return std::make_unique<PoolDirectory>(location);
}

std::string PoolSet::whyNoSnapshots() const {
  const std::string& directory = settings.snapshotDirectory;
  if (directory.empty()) return {};
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (access((directory + "/").c_str(), W_OK | X_OK) == 0) return {};
  return "cannot write in " + directory + ": " + (error ? error.message() : std::strerror(errno));
}

void PoolSet::remove(const Removal& removal) const {
  for (const auto& directory : toSearch()) directory->remove(removal);
}

void PoolSet::removeAll() const {
  history.retained.groups.clear();
  for (const auto& directory : toSearch()) {
    try {
      directory->remove({INT_MAX, INT_MAX});
    } catch (const ProcessFailure&) {
      continue;
    }
  }
}

}  // namespace ESR
