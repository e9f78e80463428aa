#pragma once

#include <mpi.h>

#include <string>

#include "ESR_TpetraTypes.hpp"

namespace ESR {

// Collective. Rank 0 writes a Matrix Market array, in the order of the global rows, which count
// from 0. Throws InvalidInput on all ranks.
void writeSolution(const std::string& path, const MultiVector& x, MPI_Comm comm);

}  // namespace ESR
