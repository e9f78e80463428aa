// The steps of a recovery that give the lost rows new owners, and those their equations.
#pragma once

#include "Recovery.hpp"

namespace ESR::ESR_INSTANCE {

// Both are collective. `index` has the row index, and `before` is null on a drafted spare.

// Gathers what planAdoption() needs, and tells all ranks its answer.
Adoption assignLostRows(const Job& job, Store& index, const Layout& layout, const System* before,
                        int rowBlockSize);

struct Rebuilt {
  std::unique_ptr<SolveState> solve;  // whose state is not yet set
  bool preconditionerKept;            // it came from copies, and so is the same operator
};

// The operator, b and the preconditioner on the new communicator, from copies or from callbacks.
Rebuilt rebuildSolveState(const Job& job, Store& store, Store& index, const Request& request,
                          const System* before, const Selection& selection,
                          const std::vector<BlockRange>& adopted);

}  // namespace ESR::ESR_INSTANCE
