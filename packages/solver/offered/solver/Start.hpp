// From a request to a SolveState at iteration 0, not yet protected.
#pragma once

#include <deque>
#include "solver/Solve.hpp"
#include "solver/SolveState.hpp"

namespace ESR::ESR_INSTANCE {

// Collective, for a request that has been validated.
std::unique_ptr<SolveState> firstSolveState(const Job& job, const Request& request,
                                            Carryover::Listed& listed);

// Collective. Its last step: sets the state from the request's guess as Belos would, and magnifies
// b if need be.
void setFirstState(const Request& request, SolveState& solve);

// While this lives, a failure also revokes the communicators that the request's operators are known
// to use besides the job's.
class OperatorCommunicators {
 public:
  OperatorCommunicators(const Job& job, const Request& request);

 private:
  std::vector<SharedComm> comms_;
  std::deque<ErrorHandlerScope> handlers_;
};

}  // namespace ESR::ESR_INSTANCE
