// Gathers what planAdoption() needs, and tells all ranks its answer.
#pragma once

#include "ESR_Store.hpp"
#include "System.hpp"

namespace ESR {

// The ranks of `layout` that are no longer among the job's members, and the positions of each.
std::vector<int> deadOwners(const Layout& layout, const Job& job);
std::vector<BlockRange> lostPositions(const Layout& layout, const Job& job);

// Collective. `before` is null on a drafted spare.
Adoption assignLostRows(const Job& job, Store& store, const Layout& layout, const System* before,
                        int rowBlockSize);

}  // namespace ESR
