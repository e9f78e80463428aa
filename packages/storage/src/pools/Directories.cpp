#include "storage/Directories.hpp"

#include <filesystem>
#include <set>

#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "comm/SparseExchange.hpp"
#include "storage/StorageRanks.hpp"

namespace ESR {

struct Directories::Claim {
  int launchRank;
  std::string path;

  auto fields() { return std::tie(launchRank, path); }
};

namespace {

// The living ranks on one node, by role.
struct Residents {
  std::vector<int> servers;
  std::vector<int> workers;
  std::vector<int> spares;
};

// Those that use a directory themselves, and else any that are on its node. A storage rank comes
// first, as it has let go of its old pools by the time that it answers.
std::vector<int> searchersOf(const std::set<int>& users, const Residents& residents) {
  for (const bool usersOnly : {true, false}) {
    std::vector<int> searchers;
    for (const auto* ranks : {&residents.servers, &residents.workers}) {
      std::copy_if(ranks->begin(), ranks->end(), std::back_inserter(searchers),
                   [&](int rank) { return !usersOnly || users.count(rank) != 0; });
      if (!searchers.empty()) return searchers;
    }
  }
  return residents.spares.empty() ? std::vector<int>() : std::vector{residents.spares.front()};
}

}  // namespace

std::string absoluteDirectory(const std::string& path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  return error ? path : absolute.string();
}

void Directories::addOnAll(MPI_Comm comm, const std::vector<Claim>& mine, bool writes) {
  if (const auto survivor = firstRankWhere(comm, !paths_.empty()))
    *this = broadcast(comm, *survivor, *this);
  SparseExchange exchange;
  if (!mine.empty()) exchange.post(0, 0, pack(mine));
  std::map<std::string, int> numbers;
  for (const std::string& path : paths_) numbers.emplace(path, numbers.size());
  std::set<std::tuple<int, int, bool>> known;
  for (const Use& use : uses_) known.emplace(use.launchRank, use.path, use.writes);
  for (const Message& message : exchange.deliver(comm)) {
    for (const Claim& claim : unpack<std::vector<Claim>>(spanOf(message.body))) {
      const auto [number, isNew] = numbers.emplace(claim.path, numbers.size());
      if (isNew) paths_.push_back(claim.path);
      if (known.emplace(claim.launchRank, number->second, writes).second)
        uses_.push_back({claim.launchRank, number->second, writes});
    }
  }
  *this = broadcast(comm, 0, *this);
}

void Directories::addThoseOfWorkers(const Job& job, const std::string& own) {
  addOnAll(job.libraryComm(), {{job.launchRank(), absoluteDirectory(own)}}, true);
}

void Directories::addThoseOfSpares(const Job& job, std::optional<int> activity) {
  const std::vector<int>& spares = job.spares();
  if (spares.empty()) return;
  std::vector<Claim> claims;
  for (std::size_t i = job.rank(); i < spares.size(); i += job.size()) {
    const auto own = activity
                         ? pathOfSpare(job.serviceComm(), job.serviceRankOf(spares[i]), *activity)
                         : std::nullopt;
    const bool knowsOwn = own && !own->empty();
    if (knowsOwn) claims.push_back({spares[i], *own});
    // One that knew no directory has written to that of the lowest survivor.
    for (std::size_t path = 0; path < (knowsOwn ? 1 : paths_.size()); ++path)
      claims.push_back({spares[i], paths_[path]});
  }
  addOnAll(job.libraryComm(), claims, false);
}

void Directories::addThoseOnServers(const Job& job, const std::string& own) {
  std::vector<Claim> claims;
  for (const int server : job.servers()) claims.push_back({server, absoluteDirectory(own)});
  addOnAll(job.libraryComm(), claims, false);
}

std::string Directories::of(int launchRank) const {
  const auto use = std::find_if(uses_.begin(), uses_.end(), [&](const Use& each) {
    return each.launchRank == launchRank && each.writes;
  });
  return use != uses_.end() ? paths_[use->path] : std::string();
}

PoolDirectories Directories::shareOfThisRank(const Job& job, const Location& like) const {
  std::map<unsigned long long, Residents> nodes;
  for (const int rank : job.servers()) nodes[job.nodeOf(rank)].servers.push_back(rank);
  for (const int rank : job.members()) nodes[job.nodeOf(rank)].workers.push_back(rank);
  for (const int rank : job.spares()) nodes[job.nodeOf(rank)].spares.push_back(rank);
  std::map<std::pair<unsigned long long, int>, std::set<int>> usersOf;
  for (const Use& use : uses_)
    usersOf[{job.nodeOf(use.launchRank), use.path}].insert(use.launchRank);

  const MemberIndex working(job.members());
  PoolDirectories directories;
  int asked = 0;  // the working ranks take turns to ask the others
  for (const auto& [place, users] : usersOf) {
    const Residents& residents = nodes[place.first];
    const std::vector<int> searchers = searchersOf(users, residents);
    for (std::size_t i = 0; i < searchers.size(); ++i) {
      const int searcher = searchers[i];
      const bool local = working.contains(searcher);
      if ((local ? working[searcher] : asked++ % job.size()) != job.rank()) continue;
      Location location = like;
      location.directory = paths_[place.second] + like.directory;
      location.share = {static_cast<int>(i), static_cast<int>(searchers.size())};
      directories.push_back(local ? std::make_unique<PoolDirectory>(location)
                                  : makeRemoteDirectory(job.serviceComm(),
                                                        job.serviceRankOf(searcher), location,
                                                        indexOf(residents.spares, searcher) >= 0));
    }
  }
  return directories;
}

}  // namespace ESR
