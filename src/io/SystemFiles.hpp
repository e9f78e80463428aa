// Matrix Market files as Tpetra objects.
#pragma once

#include <mpi.h>

#include "Capacity.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

// All are collective over `raw`, ESR's copy of the communicator, and throw InvalidInput on all
// ranks.

// Spreads the rows evenly, and refuses sizes that cannot be solved for.
Teuchos::RCP<const CrsMatrix> readMatrix(const std::string& path, int rowBlockSize,
                                         const Teuchos::RCP<const Teuchos::Comm<int>>& comm,
                                         MPI_Comm raw, const Capacity& capacity,
                                         bool checkSymmetry);
Teuchos::RCP<const CrsMatrix> readMatrixAgain(const std::string& path,
                                              const Teuchos::RCP<const Map>& map, MPI_Comm raw);
Teuchos::RCP<const MultiVector> readVectors(const std::string& path,
                                            const Teuchos::RCP<const Map>& map, MPI_Comm raw);

}  // namespace ESR::ESR_INSTANCE
