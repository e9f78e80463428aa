// All the directories in which a Job's ranks keep pools, and who looks after each. They may differ
// from rank to rank, and stay in the list when their ranks have died.
#pragma once

#include "Depot.hpp"
#include "ESR_Job.hpp"

namespace ESR {

// Empty stays empty.
std::string absoluteDirectory(const std::string& path);

class Directories {
 public:
  // Collective. Adds each working rank's `own` directory, and those of the waiting spares for
  // `activity`. A rank that has joined since the last call learns the earlier ones.
  void addThoseOfRanks(const Job& job, const std::string& own, int activity);
  // Collective. Adds each working rank's `own` on the node of each storage rank.
  void addThoseOnServers(const Job& job, const std::string& own);
  // Gives the first directory to each working rank that has none. All ranks call it alike.
  void addDrafted(const Job& job);

  // Where a rank writes.
  const std::string& of(int launchRank) const;

  // Over all working ranks, these cover each file of each directory that a living rank can reach.
  // `like.directory` is appended to each. They are valid until the job's communicator changes.
  Depots shareOfThisRank(const Job& job, const Location& like) const;

  template <class Archive>
  friend void transfer(Archive& archive, Directories& directories) {
    archive(directories.paths_, directories.uses_);
  }

 private:
  struct Use {
    int launchRank;
    int path;
  };
  struct Claim;

  void add(const std::vector<Claim>& claims);

  std::vector<std::string> paths_;
  std::vector<Use> uses_;  // a rank's first is where it writes
};

}  // namespace ESR
