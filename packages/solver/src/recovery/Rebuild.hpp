// The operator, b and the preconditioner on a new communicator, from copies or from callbacks.
#pragma once

#include "Recovery.hpp"

namespace ESR {

struct Rebuilt {
  std::unique_ptr<SolveState> solve;  // whose state is not yet set
  bool preconditionerKept;            // it came from copies, and so is the same operator
};

// Collective. `index` has the row index, and `before` is null on a drafted spare.
Rebuilt rebuildSolveState(const Job& job, Store& store, Store& index, const Request& request,
                          const System* before, const Selection& selection,
                          const std::vector<BlockRange>& adopted);

}  // namespace ESR
