// Which directories a compute rank writes to, and which files it looks after.
#pragma once

#include "Settings.hpp"
#include "nvram/src/Depot.hpp"

namespace ESR {

// Valid until the job's communicator changes.
using Depots = std::vector<std::unique_ptr<Depot>>;

// The rank's node, or its storage rank and that one's mirrors.
Depots depotsToWrite(const Job& job, PolicyKind policy, const NvramSettings& settings, int mirrors);

// Over all ranks, these cover each file of each directory: the snapshots' too.
Depots depotsToSearch(const Job& job, PolicyKind policy, const NvramSettings& settings);

std::unique_ptr<Depot> snapshotDepot(const Job& job, const NvramSettings& settings);

// Makes the directory. Empty if files can be created in it.
std::string whyUnwritable(const std::string& directory);

// Never throws: the solve is over, and a file that stays does no harm.
void removeAllPools(const Job& job, PolicyKind policy, const NvramSettings& settings);

}  // namespace ESR
