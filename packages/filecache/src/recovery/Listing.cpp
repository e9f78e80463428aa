#include "recovery/Listing.hpp"

#include <filesystem>
#include <set>

#include "comm/Collectives.hpp"
#include "storage/PoolDirectory.hpp"

namespace ESR::Cache {
namespace {

namespace fs = std::filesystem;

// A writer of -1 stands for the folder itself.
struct Sighting {
  std::string cache;
  LogName log;
  int rank = 0;

  auto fields() { return std::tie(cache, log, rank); }
};

std::vector<PoolName> poolsIn(const std::string& folder) {
  return PoolDirectory({folder, {}, false, {}}).allNames(false);
}

bool isFirstToSee(MPI_Comm comm, const std::vector<std::string>& directories) {
  if (comm == MPI_COMM_NULL) return true;
  std::string place = std::to_string(thisNode());
  for (const std::string& directory : directories) place += '\0' + directory;
  const std::vector<std::size_t> places = gatherOnAll(comm, std::hash<std::string>()(place));
  const auto own = places.begin() + rankIn(comm);
  return std::find(places.begin(), own, *own) == own;
}

std::map<std::string, Holdings> listHere(const std::vector<std::string>& directories,
                                         const std::string& prefix) {
  const std::size_t nameLength = (folderPrefix("/") + inHex(0)).size();
  std::map<std::string, Holdings> caches;
  for (const std::string& directory : directories) {
    std::error_code error;
    for (fs::directory_iterator entry(directory, error);
         !error && entry != fs::directory_iterator(); entry.increment(error)) {
      const std::string name = entry->path().filename();
      if (name.rfind(prefix, 0) != 0 || name.size() != nameLength) continue;
      Holdings& holdings = caches[name];
      holdings.folders.push_back(entry->path());
      // It counts as a damaged log.
      if (isUnreadable(entry->path())) holdings.folderOfLog.try_emplace({}, entry->path());
      for (const PoolName& pool : poolsIn(entry->path()))
        holdings.folderOfLog.try_emplace({pool.copy, pool.owner}, entry->path());
    }
  }
  return caches;
}

}  // namespace

std::map<std::string, Holdings> listCaches(MPI_Comm comm,
                                           const std::vector<std::string>& directories,
                                           const std::string& prefix) {
  std::map<std::string, Holdings> caches;
  if (isFirstToSee(comm, directories)) caches = listHere(directories, prefix);
  if (comm == MPI_COMM_NULL) return caches;
  std::vector<Sighting> sightings;
  for (const auto& [name, holdings] : caches) {
    sightings.push_back({name, {-1, 0}, rankIn(comm)});
    for (const auto& [log, folder] : holdings.folderOfLog)
      sightings.push_back({name, log, rankIn(comm)});
  }
  // Nodes that share a directory would else each add all of it.
  const auto addNew = [](std::vector<Sighting>& into, const std::vector<Sighting>& from) {
    std::set<std::pair<std::string, LogName>> seen;
    for (const Sighting& sighting : into) seen.emplace(sighting.cache, sighting.log);
    std::copy_if(from.begin(), from.end(), std::back_inserter(into), [&](const Sighting& sighting) {
      return seen.count({sighting.cache, sighting.log}) == 0;
    });
  };
  const std::map<std::string, Holdings> seenHere = caches;
  for (auto& [name, holdings] : caches) holdings.folderOfLog.clear();
  for (const Sighting& sighting : mergeOverRanks(comm, sightings, addNew)) {
    Holdings& holdings = caches[sighting.cache];
    if (sighting.log.writer < 0)
      holdings.isFirstToSee = sighting.rank == rankIn(comm);
    else if (sighting.rank == rankIn(comm))
      holdings.folderOfLog[sighting.log] = seenHere.at(sighting.cache).folderOfLog.at(sighting.log);
  }
  return caches;
}

bool isUnreadable(const std::string& folder) {
  return access(folder.c_str(), R_OK | X_OK) != 0 && errno != ENOENT;
}

std::vector<std::string> poolsOf(const std::string& folder, LogName log) {
  std::set<int, std::greater<>> segments;
  for (const PoolName& pool : poolsIn(folder)) {
    if (pool.copy == log.writer && pool.owner == log.holder) segments.insert(pool.epoch);
  }
  std::vector<std::string> paths;
  paths.reserve(segments.size());
  for (const int segment : segments) paths.push_back(folder + "/" + log.pool(segment).text());
  return paths;
}

}  // namespace ESR::Cache
