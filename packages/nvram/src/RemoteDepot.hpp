#pragma once

#include <mpi.h>

#include "Depot.hpp"

namespace ESR {

// The directory of rank `server` of `comm`, on which a StorageServer runs. Its calls and those of
// its shelves throw ProcessFailure if that rank has died.
std::unique_ptr<Depot> makeRemoteDepot(MPI_Comm comm, int server, Location location);

}  // namespace ESR
