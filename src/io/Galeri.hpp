// These are compiled for double alone.
#pragma once

#include "GaleriGrid.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

// Collective. Throws InvalidInput for a grid that does not fit the ranks.
Teuchos::RCP<const CrsMatrix> generateMatrix(const GaleriGrid& grid,
                                             const Teuchos::RCP<const Teuchos::Comm<int>>& comm);

// The translations and rotations of an elasticity problem, on a map of its rows.
Teuchos::RCP<MultiVector> rigidBodyModes(const GaleriGrid& grid,
                                         const Teuchos::RCP<const Map>& map);

}  // namespace ESR::ESR_INSTANCE
