// Numbered copies of a file, beside it.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <string>

namespace ESR::Cache {

// Collective, while nobody writes the file. A version gets its name once it is whole and synced,
// and only then do all but the newest `kept` go.
void keepVersion(MPI_Comm comm, const std::string& path, std::uint64_t stamp, int kept);
// Those that the cache with this stamp had not finished.
void removeDraftsOfVersions(const std::string& path, std::uint64_t stamp);

}  // namespace ESR::Cache
