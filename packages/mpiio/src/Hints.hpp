// The cache's settings, as MPI_Info hints or in the environment.
#pragma once

#include "filecache/FileCache.hpp"

namespace ESR::Cache {

// Empty if there is none, and else absolute.
std::string directoryIn(MPI_Info info);

// Collective. Throws CacheError if a value is bad, or if the ranks disagree.
Settings agreeOnSettings(MPI_Comm comm, MPI_Info info);

void addHints(MPI_Info info, const Settings& settings);

}  // namespace ESR::Cache
