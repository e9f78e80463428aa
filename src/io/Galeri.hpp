#pragma once

#include "ESR_TpetraTypes.hpp"
#include "GaleriGrid.hpp"

namespace ESR {

// Collective. Throws InvalidInput for a grid that does not fit the ranks.
Teuchos::RCP<const CrsMatrix> generateMatrix(const GaleriGrid& grid,
                                             const Teuchos::RCP<const Teuchos::Comm<int>>& comm);

// The translations and rotations of an elasticity problem, on a map of its rows.
Teuchos::RCP<MultiVector> rigidBodyModes(const GaleriGrid& grid,
                                         const Teuchos::RCP<const Map>& map);

}  // namespace ESR
