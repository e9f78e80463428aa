#include "Directories.hpp"

#include <filesystem>
#include <set>

#include "RemoteDepot.hpp"
#include "comm/src/Collectives.hpp"
#include "comm/src/Roster.hpp"
#include "store/src/SparseExchange.hpp"

namespace ESR {

struct Directories::Claim {
  int launchRank;
  std::string path;
};

namespace {

std::vector<int> waitingSpares(const Job& job) {
  const MemberIndex working(job.members());
  std::vector<int> spares;
  const auto waiting = sizeOf(job.serviceComm()) - job.members().size() - job.servers().size();
  for (int rank = 0; spares.size() < waiting; ++rank) {
    if (!working.contains(rank) && job.serviceRankOf(rank) >= 0) spares.push_back(rank);
  }
  return spares;
}

// The living ranks on one node, by role.
struct Residents {
  std::vector<int> servers;
  std::vector<int> workers;
  std::vector<int> spares;
};

// Those that use a directory themselves, and else any that are on its node.
std::vector<int> searchersOf(const std::set<int>& users, const Residents& residents) {
  for (const bool usersOnly : {true, false}) {
    std::vector<int> searchers;
    for (const auto* ranks : {&residents.workers, &residents.servers}) {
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

void Directories::add(const std::vector<Claim>& claims) {
  std::map<std::string, int> numbers;
  for (const std::string& path : paths_) numbers.emplace(path, numbers.size());
  std::set<std::pair<int, int>> known;
  for (const Use& use : uses_) known.emplace(use.launchRank, use.path);
  for (const Claim& claim : claims) {
    const auto [number, isNew] = numbers.emplace(claim.path, numbers.size());
    if (isNew) paths_.push_back(claim.path);
    if (known.emplace(claim.launchRank, number->second).second)
      uses_.push_back({claim.launchRank, number->second});
  }
}

void Directories::addThoseOfRanks(const Job& job, const std::string& own, int activity) {
  MPI_Comm comm = job.libraryComm();
  if (const auto veteran = firstRankWhere(comm, !paths_.empty()))
    *this = broadcast(comm, *veteran, *this);
  SparseExchange exchange;
  exchange.post(0, job.launchRank(), pack(absoluteDirectory(own)));
  const std::vector<int> spares = waitingSpares(job);
  for (std::size_t i = job.rank(); i < spares.size(); i += job.size()) {
    const auto theirs = directoryOfSpare(job.serviceComm(), job.serviceRankOf(spares[i]), activity);
    if (theirs && !theirs->empty()) exchange.post(0, spares[i], pack(*theirs));
  }
  std::vector<Claim> claims;
  for (const Letter& letter : exchange.deliver(comm))
    claims.push_back({static_cast<int>(letter.label), unpack<std::string>(spanOf(letter.body))});
  if (job.rank() == 0) {
    // A spare that knew no directory has written to the first.
    for (const int spare : spares) claims.push_back({spare, claims.front().path});
    add(claims);
  }
  *this = broadcast(comm, 0, *this);
}

void Directories::addThoseOnServers(const Job& job, const std::string& own) {
  SparseExchange exchange;
  exchange.post(0, 0, pack(own));
  std::set<std::string> paths;
  for (const Letter& letter : exchange.deliver(job.libraryComm()))
    paths.insert(unpack<std::string>(spanOf(letter.body)));
  std::vector<Claim> claims;
  for (const std::string& path : paths) {
    for (const int server : job.servers()) claims.push_back({server, path});
  }
  add(claims);
  *this = broadcast(job.libraryComm(), 0, *this);
}

void Directories::addDrafted(const Job& job) {
  std::set<int> without(job.members().begin(), job.members().end());
  for (const Use& use : uses_) without.erase(use.launchRank);
  for (const int rank : without) uses_.push_back({rank, 0});
}

const std::string& Directories::of(int launchRank) const {
  const auto use = std::find_if(uses_.begin(), uses_.end(),
                                [&](const Use& each) { return each.launchRank == launchRank; });
  return paths_.at(use != uses_.end() ? use->path : 0);
}

Depots Directories::shareOfThisRank(const Job& job, const Location& like) const {
  std::map<unsigned long long, Residents> nodes;
  for (const int rank : job.servers()) nodes[job.nodeOf(rank)].servers.push_back(rank);
  for (const int rank : job.members()) nodes[job.nodeOf(rank)].workers.push_back(rank);
  for (const int rank : waitingSpares(job)) nodes[job.nodeOf(rank)].spares.push_back(rank);
  std::map<std::pair<unsigned long long, int>, std::set<int>> usersOf;
  for (const Use& use : uses_)
    usersOf[{job.nodeOf(use.launchRank), use.path}].insert(use.launchRank);

  const MemberIndex working(job.members());
  Depots depots;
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
      const auto makeRemote =
          indexOf(residents.spares, searcher) >= 0 ? makeDepotOfSpare : makeRemoteDepot;
      depots.push_back(local
                           ? std::make_unique<LocalDepot>(location)
                           : makeRemote(job.serviceComm(), job.serviceRankOf(searcher), location));
    }
  }
  return depots;
}

}  // namespace ESR
