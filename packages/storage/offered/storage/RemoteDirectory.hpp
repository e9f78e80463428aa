#pragma once

#include <mpi.h>

#include "storage/PoolDirectory.hpp"

namespace ESR {

// The directory of rank `server` of `comm`, on which a StorageServer runs. Its calls and those of
// its sinks throw ProcessFailure if that rank has died.
std::unique_ptr<PoolDirectory> makeRemoteDirectory(MPI_Comm comm, int server, Location location);

// The same for a waiting spare, whose death is no failure: its directory then seems empty.
std::unique_ptr<PoolDirectory> makeDirectoryOfSpare(MPI_Comm comm, int spare, Location location);

// See DirectoryFor. Nothing if the spare has died.
std::optional<std::string> pathOfSpare(MPI_Comm comm, int spare, int activity);

}  // namespace ESR
