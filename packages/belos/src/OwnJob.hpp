// The Job of a solver that has no Context. It lasts from solve to solve, and with it the copies.
#pragma once

#include "solver/Solve.hpp"

namespace ESR::ESR_INSTANCE {

struct OwnJob {
  explicit OwnJob(const Teuchos::RCP<const Teuchos::Comm<int>>& comm);

  // Collective over `comm`. Replaces `own`, unless that is for `comm` on all ranks.
  static void keepOrReplace(std::unique_ptr<OwnJob>& own,
                            const Teuchos::RCP<const Teuchos::Comm<int>>& comm);

  Teuchos::RCP<const Teuchos::Comm<int>> parent;  // held, so that its handle keeps its meaning
  Job job;
  Carryover carryover;
};

}  // namespace ESR::ESR_INSTANCE
