#pragma once

#include "ESR_TpetraTypes.hpp"

namespace ESR {

// Collective. −Δu + w·∇u on a 7-point grid, with upwind differences. The wind circles the z axis
// and drifts along all three, at up to about one cell's Péclet number. No two layers are alike.
Teuchos::RCP<const CrsMatrix> convectionDiffusion(const std::array<int, 3>& sides,
                                                  const Teuchos::RCP<const Map>& map);

}  // namespace ESR
