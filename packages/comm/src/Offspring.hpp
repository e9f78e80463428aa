// The communicators derived from another. MPI does not revoke them with it, so a rank could wait on
// one for ever for a peer that has gone to recover.
#pragma once

#include "Mpi.hpp"

namespace ESR {

// `child` counts as offspring for as long as something else holds it.
void noteOffspring(MPI_Comm parent, const SharedComm& child);

// Of all generations.
std::vector<SharedComm> offspringOf(MPI_Comm parent);

}  // namespace ESR
