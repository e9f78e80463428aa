// Writes what logs hold into their file.
#pragma once

#include <mpi.h>

#include <map>

#include "logs/LogFormat.hpp"

namespace ESR::Cache {

// Collective. Each rank names the folders of the logs that it reads, one copy for each writer. Each
// byte is written once, from its latest write, and then the file is synced.
void replay(MPI_Comm comm, const std::map<LogName, std::string>& logs, std::uint64_t epoch,
            const std::string& path);

}  // namespace ESR::Cache
