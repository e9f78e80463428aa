// Numbered copies of a file, beside it. One gets its name once it is whole and synced, and only
// then do the oldest go.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <string>

namespace ESR::Cache {

struct VersionWork {
  bool isLong = false;  // the same on all ranks
  // This rank's part. It makes no MPI call, and the last rank to finish names the version.
  std::function<void()> finish = [] {};
};

// Collective. It fails if the file changes before all ranks have finished, unless it `isShared`
// with other writers. Errors are CacheError.
VersionWork beginVersion(MPI_Comm comm, const std::string& path, std::uint64_t stamp, int kept,
                         bool isShared);

// For what a crash has left of a version of the cache with this stamp. The file must be as it was.
void finishDraftedVersion(const std::string& path, std::uint64_t stamp);
void removeDraftsOfVersions(const std::string& path, std::uint64_t stamp);

}  // namespace ESR::Cache
