// Which directories a compute rank writes to, and which files it looks after.
#pragma once

#include "solver/Settings.hpp"
#include "storage/Directories.hpp"

namespace ESR {

// Where a solve's pools and those of earlier jobs are. The same on all ranks.
struct PoolPlaces {
  Directories directories;
  Retained retained;
};

template <class Archive>
void transfer(Archive& archive, PoolPlaces& places) {
  archive(places.directories, places.retained);
}

// Directories are valid until the job's communicator changes.

// The rank's node, or its storage rank and that one's mirrors.
PoolDirectories depotsToWrite(const Job& job, PolicyKind policy, const NvramSettings& settings,
                              const PoolPlaces& places, int mirrors);

// Over all ranks, these cover each file of each directory: the snapshots' too.
PoolDirectories depotsToSearch(const Job& job, const NvramSettings& settings,
                               const PoolPlaces& places);

std::unique_ptr<PoolDirectory> snapshotDepot(const Job& job, const NvramSettings& settings,
                                             const PoolPlaces& places);

// Makes the directory. Empty if files can be created in it.
std::string whyUnwritable(const std::string& directory);

// Leaves those that could not be read. Never throws: the solve is over, and a file that stays does
// no harm.
void removeAllPools(const Job& job, const NvramSettings& settings, PoolPlaces places);

}  // namespace ESR
