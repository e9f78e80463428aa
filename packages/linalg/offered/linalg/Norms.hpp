// Sums over all ranks' rows, outside the hot loop. All are collective, and give one for each
// column.
#pragma once

#include <mpi.h>

#include "linalg/Columns.hpp"

namespace ESR::ESR_INSTANCE {

// Of values that each rank has.
PerColumn largestOverRanks(MPI_Comm comm, PerColumn values);
// In absolute value. NaN counts for nothing.
PerColumn largestEntries(MPI_Comm comm, const Columns& vectors, int rows);
// The real parts of aᴴb.
PerColumn dots(MPI_Comm comm, const Columns& a, const Columns& b, int rows);
// The 2-norm, which neither overflows nor underflows where its value does not.
PerColumn norms(MPI_Comm comm, const Columns& vectors, int rows);

// A power of two that brings a number of this size near 1.
double powerOfTwoAgainst(double size);

}  // namespace ESR::ESR_INSTANCE
