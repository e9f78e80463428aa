// Gathers what planAdoption() needs, and tells all ranks its answer.
#pragma once

#include "ESR_Store.hpp"
#include "solver/System.hpp"

namespace ESR {

// Collective. `before` is null on a drafted spare.
Adoption assignLostRows(const Job& job, Store& store, const Layout& layout, const System* before,
                        int rowBlockSize);

}  // namespace ESR
