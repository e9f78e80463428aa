// The communicators derived from another. MPI does not revoke them with it, so a rank could wait on
// one for ever for a peer that has gone to recover.
#pragma once

#include "comm/Mpi.hpp"

namespace ESR {

// `child` counts as derived for as long as something else holds it.
void noteDerivedComm(MPI_Comm parent, const SharedComm& child);

// Of all generations.
std::vector<SharedComm> commsDerivedFrom(MPI_Comm parent);

}  // namespace ESR
