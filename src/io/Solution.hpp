#pragma once

#include <mpi.h>

#include "OutputFile.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

// Collective. On rank 0 the result writes a Matrix Market array, in the order of the global rows,
// which count from 0, and needs no other rank for that. On the others it is empty.
Draft::Writer gatherSolution(const MultiVector& x, MPI_Comm comm);

// About what it writes.
std::size_t bytesOfSolution(const MultiVector& x);

}  // namespace ESR::ESR_INSTANCE
