// One protected solve, from the first copy to the final agreement.
#pragma once

#include "ESR_Report.hpp"
#include "ESR_Store.hpp"
#include "solver/Request.hpp"
#include "storage/PoolSet.hpp"

namespace ESR::ESR_INSTANCE {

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
    bool isCopy = false;  // of another kind of RowMatrix
  } listed;
};

struct Solution {
  Report report;
  Settings settings;
  PoolHistory pools;
  bool communicatorChanged = false;
  // On the final communicator. A rank's first rows are those that it began with.
  Equations equations;
  Teuchos::RCP<MultiVector> x;
  Teuchos::RCP<const Operator> preconditioner;
  Geometry geometry;
};

// Collective over the job's working ranks. A spare that is drafted into `activity` calls it too.
Solution solve(Job& job, Carryover& carryover, int activity, const Request& request,
               Observer& observer);

}  // namespace ESR::ESR_INSTANCE
