#pragma once

#include "ESR_TpetraTypes.hpp"

namespace ESR {

// Collective. Diffusion on a 7-point grid, with coefficients that vary by a factor of 10 from edge
// to edge, and the points numbered at random. It is the same matrix on any number of ranks.
Teuchos::RCP<const CrsMatrix> scatteredDiffusion(const std::array<int, 3>& sides,
                                                 const Teuchos::RCP<const Map>& map);

}  // namespace ESR
