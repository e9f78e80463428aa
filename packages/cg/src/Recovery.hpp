// From the survivors' Stand on a broken communicator to a checked one on the new communicator.
#pragma once

#include "Stand.hpp"

namespace ESR {

// What the survivors agree to go back to.
struct Selection {
  Ledger ledger;
  Layout layout;
  PreconditionerKind preconditioner = PreconditionerKind::Identity;
  StaticData staticData = StaticData::Replicated;
  int copies = 0;
  ProtectedState contents = ProtectedState::Full;
  Scalars scalars;
  int furthestIteration = 0;
};

struct Recovered {
  std::unique_ptr<Stand> stand;  // not yet protected
  RecoveryMethod method;
};

// Both are collective, and throw UnrecoverableFailure if too much is lost. `before` is null on a
// drafted spare.
Selection selectGeneration(const Job& job, const Stand* before);
Recovered recover(const Job& job, Store& store, const Request& request, const Stand* before,
                  const Selection& selection, Observer& observer);

}  // namespace ESR
