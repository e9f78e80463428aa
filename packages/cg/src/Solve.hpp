// One protected solve, from the first copy to the final agreement.
#pragma once

#include "ESR_Report.hpp"
#include "Start.hpp"

namespace ESR {

struct Solution {
  Report report;
  Settings settings;
  PoolPlaces pools;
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

}  // namespace ESR
