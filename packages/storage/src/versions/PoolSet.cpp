#include "storage/PoolSet.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <filesystem>

#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "comm/SparseExchange.hpp"
#include "storage/StorageRanks.hpp"

namespace ESR {
namespace {

// One that all ranks share, with a file or more from each.
class SharedDirectory final : public PoolDirectory {
 public:
  SharedDirectory(MPI_Comm comm, Location location)
      : PoolDirectory(std::move(location)), comm_(comm) {}

 private:
  std::vector<PoolName> namesInShare(bool unfinished) const override {
    // The names are read after this, and so after any rank's wait for a job that is ending.
    struct stat directory{};
    stat(location_.directory.c_str(), &directory);
    const std::vector<long long> mark{static_cast<long long>(directory.st_ino),
                                      directory.st_mtim.tv_sec, directory.st_mtim.tv_nsec};
    const bool allSeeOne = onAllRanks(comm_, broadcast(comm_, 0, mark) == mark);
    std::map<int, std::vector<PoolName>> ofRank;
    if (allSeeOne && rankIn(comm_) == 0) {
      for (const PoolName& name : allNames(unfinished)) ofRank[shareWith(name)].push_back(name);
    }
    // Rank 0 may also have failed to read it.
    if (!onAnyRank(comm_, !ofRank.empty())) return PoolDirectory::namesInShare(unfinished);
    SparseExchange exchange;
    for (const auto& [rank, names] : ofRank) exchange.post(rank, 0, pack(names));
    const std::vector<Message> own = exchange.deliver(comm_);
    return own.empty() ? std::vector<PoolName>()
                       : unpack<std::vector<PoolName>>(spanOf(own[0].body));
  }

  MPI_Comm comm_;
};

}  // namespace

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
  const Placement placement = placementOfServers(mirrors);
  const int copies = domainsForParity({}, mirrors).empty() ? mirrors + 1 : 1;
  for (const int server : placement.holders(job_->rank() % placement.ranks(), copies)) {
    directories.push_back(makeRemoteDirectory(job_->serviceComm(),
                                              job_->serviceRankOf(job_->servers()[server]),
                                              locationOf(absoluteDirectory(settings.directory))));
  }
  return directories;
}

Placement PoolSet::placementOfServers(int mirrors) const {
  std::vector<unsigned long long> nodes;
  for (const int server : job_->servers()) nodes.push_back(job_->nodeOf(server));
  return Placement(numberDomains(nodes, FailureDomain::Auto, mirrors));
}

std::vector<int> PoolSet::domainsForParity(const std::vector<int>& ofRanks, int mirrors) const {
  if (settings.parityGroupSize == 0 || mirrors == 0) return {};
  if (!settings.onStorageRanks) return countDomains(ofRanks) > 1 ? ofRanks : std::vector<int>();
  if (job_->servers().empty()) return {};
  const Placement placement = placementOfServers(mirrors);
  std::map<int, int> numbers;
  std::vector<int> domains;
  for (int rank = 0; rank < job_->size(); ++rank) {
    const int domain = placement.domainOf(rank % placement.ranks());
    domains.push_back(numbers.try_emplace(domain, numbers.size()).first->second);
  }
  return countDomains(domains) > mirrors ? domains : std::vector<int>();
}

PoolDirectories PoolSet::ofNodes() const {
  if (job_ != nullptr) return history.directories.shareOfThisRank(*job_, locationOf(""));
  PoolDirectories directories;
  directories.push_back(std::make_unique<PoolDirectory>(locationOf(settings.directory, ownShare_)));
  return directories;
}

PoolDirectories PoolSet::toSearch() const {
  PoolDirectories directories = ofNodes();
  if (!settings.snapshotDirectory.empty()) directories.push_back(ofSnapshots());
  return directories;
}

std::unique_ptr<PoolDirectory> PoolSet::ofSnapshots() const {
  return std::make_unique<SharedDirectory>(comm, locationOfSnapshots());
}

Location PoolSet::locationOfSnapshots() const {
  Location location = locationOf(settings.snapshotDirectory, {rankIn(comm), sizeOf(comm)});
  location.medium = MediumKind::File;
  location.oneSided = false;
  return location;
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
  for (const auto& directory : ofNodes()) directory->remove(removal);
}

void PoolSet::removeAll() const {
  history.retained.groups.clear();
  PoolDirectories directories = ofNodes();
  if (!settings.snapshotDirectory.empty())
    directories.push_back(std::make_unique<PoolDirectory>(locationOfSnapshots()));
  for (const auto& directory : directories) {
    try {
      directory->remove({INT_MAX, INT_MAX});
    } catch (const ProcessFailure&) {
      continue;
    }
  }
}

}  // namespace ESR
