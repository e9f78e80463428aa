// From a request to a Stand at iteration 0, not yet protected.
#pragma once

#include <deque>
#include "Stand.hpp"

namespace ESR {

// What a solver keeps from one solve to the next on the same Job.
struct Carryover {
  explicit Carryover(Job& job) : staticData(job) {}

  Store staticData;
  Directories directories;
  // The listed preconditioner, and the matrix that it was built for.
  struct Listed {
    Teuchos::RCP<const Operator> op;
    Teuchos::RCP<const CrsMatrix> matrix;
    std::uint64_t digest = 0;
  } listed;
};

// Collective, for a request that has been validated.
std::unique_ptr<Stand> firstStand(const Job& job, const Request& request,
                                  Carryover::Listed& listed);

// While this lives, a failure also revokes the communicators that the request's operators are known
// to use besides the job's.
class OperatorCommunicators {
 public:
  OperatorCommunicators(const Job& job, const Request& request);

 private:
  std::vector<SharedComm> comms_;
  std::deque<ErrorHandlerScope> handlers_;
};

}  // namespace ESR
