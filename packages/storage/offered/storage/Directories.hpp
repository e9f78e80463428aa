// All the directories in which a Job's ranks keep pools, and who looks after each. They may differ
// from rank to rank, and stay in the list when their ranks have died.
#pragma once

#include "ESR_Job.hpp"
#include "storage/PoolDirectory.hpp"

namespace ESR {

// Empty stays empty.
std::string absoluteDirectory(const std::string& path);

class Directories {
 public:
  // These are collective. A rank that has joined since the last call learns what was added before.
  void addThoseOfWorkers(const Job& job, const std::string& own);
  // An `activity` of nothing means that the spares' own settings are out of date.
  void addThoseOfSpares(const Job& job, std::optional<int> activity);
  // Each working rank's `own`, on the node of each storage rank.
  void addThoseOnServers(const Job& job, const std::string& own);

  // Where a rank writes; empty if it has never worked.
  std::string of(int launchRank) const;
  bool isOnePath() const { return paths_.size() <= 1; }

  // Over all working ranks, these cover each file of each directory that a living rank can reach.
  // `like.directory` is appended to each. They are valid until the job's communicator changes.
  PoolDirectories shareOfThisRank(const Job& job, const Location& like) const;

  auto fields() { return std::tie(paths_, uses_); }

 private:
  struct Use {
    int launchRank;
    int path;
    bool writes;
  };
  struct Claim;

  void addOnAll(MPI_Comm comm, const std::vector<Claim>& mine, bool writes);

  std::vector<std::string> paths_;
  std::vector<Use> uses_;
};

}  // namespace ESR
