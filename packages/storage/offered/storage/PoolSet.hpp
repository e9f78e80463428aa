// All the pools of one run: which directories this rank writes to, and which files it looks after.
#pragma once

#include "storage/Directories.hpp"
#include "storage/Placement.hpp"
#include "storage/PoolSettings.hpp"

namespace ESR {

// What all ranks know of them.
struct PoolHistory {
  int epoch = 0;  // of the pools that are being written, as is the stamp
  std::uint64_t stamp = 0;
  int lastSnapshot = 0;
  Directories directories;
  Retained retained;

  auto fields() { return std::tie(epoch, stamp, lastSnapshot, directories, retained); }
};

// It and its directories are valid until the communicator changes.
class PoolSet {
 public:
  // `comm` has the job's working ranks. Without a job this is collective, and finds only the pools
  // in the ranks' own directories.
  PoolSet(MPI_Comm comm, const Job* job, PoolSettings settings, PoolHistory& history,
          std::string subdirectory = {});

  // The rank's own, or those of its storage rank and that one's mirrors.
  PoolDirectories toWrite(int mirrors) const;
  // The failure domain of each rank's pools, given those of the ranks. Empty if the mirrors are to
  // be copies, as they are where the ranks write to too few storage ranks for parity.
  std::vector<int> domainsForParity(const std::vector<int>& ofRanks, int mirrors) const;
  // Over all ranks, these cover each file of each directory: the snapshots' too. To list
  // them is collective.
  PoolDirectories toSearch() const;
  // One rank reads the names for all, so that list() and remove() of more than one pool are
  // collective.
  std::unique_ptr<PoolDirectory> ofSnapshots() const;
  // Makes that directory. Empty if files can be created in it, or there are to be no snapshots.
  std::string whyNoSnapshots() const;

  // Of this rank's share of the files, but for snapshots. What is retained or cannot be read stays.
  void remove(const Removal& removal) const;
  // The run is over, so the retained pools go too. A death does not stop this: a file that stays
  // does no harm.
  void removeAll() const;

  MPI_Comm comm;
  PoolSettings settings;
  PoolHistory& history;

 private:
  Location locationOf(const std::string& directory, Share share = {}) const;
  Location locationOfSnapshots() const;
  PoolDirectories ofNodes() const;
  Placement placementOfServers(int mirrors) const;

  const Job* job_;
  std::string subdirectory_;
  Share ownShare_;
};

}  // namespace ESR
