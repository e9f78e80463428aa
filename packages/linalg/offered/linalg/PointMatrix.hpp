// Other kinds of Tpetra matrix as a CrsMatrix, and a BlockCrsMatrix back from one.
#pragma once

#include <mpi.h>

#include "linalg/Compatibility.hpp"

namespace ESR::ESR_INSTANCE {

// 0 unless it is a BlockCrsMatrix.
int blockSizeOf(const Operator& op);

// Collective. A copy on the domain map. Null if `op` is no RowMatrix, does not give its rows, or
// multiplies by something else.
Teuchos::RCP<const CrsMatrix> pointMatrixOf(const Operator& op, MPI_Comm comm);

// Collective, for a matrix whose rows come in whole blocks.
Teuchos::RCP<const RowMatrix> blockMatrixOf(const CrsMatrix& matrix, int blockSize);

// Collective. One element for each block of consecutive ones.
Teuchos::RCP<const Map> meshMapOf(const Map& points, int blockSize);

}  // namespace ESR::ESR_INSTANCE
