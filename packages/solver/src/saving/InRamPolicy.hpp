// Copies in the memory of other ranks. Those of p ride on the product.
#pragma once

#include "solver/Policy.hpp"
#include "solver/System.hpp"

namespace ESR {

// Collective. `system` must outlive the policy.
std::unique_ptr<Policy> makeInRamPolicy(System& system);

}  // namespace ESR
