// Gathers what planAdoption() needs, and tells all ranks its answer.
#pragma once

#include "ESR_Store.hpp"
#include "System.hpp"

namespace ESR {

// The positions of each owner in `layout` that is no longer among the job's members.
std::vector<BlockRange> lostPositions(const Layout& layout, const Job& job);

// Collective. `before` is null on a drafted spare.
Adoption assignLostRows(const Job& job, Store& store, const std::string& rowIndex,
                        const Layout& layout, const System* before, int rowBlockSize);

}  // namespace ESR
