// What a solve is asked to do.
#pragma once

#include <atomic>

#include "PreconditionerSource.hpp"
#include "Settings.hpp"

namespace ESR {

// On a drafted spare, the Tpetra objects are null, and the others' settings and lists count.
struct Request {
  Settings settings;
  LinearSystem equations;
  Teuchos::RCP<const MultiVector> initialGuess;
  PreconditionerSource preconditioner;
  Ifpack2Spec recoverySolver = Ifpack2Spec::jacobi();
  decltype(Callbacks::system) systemCallback;
  const std::atomic<bool>* stopRequested = nullptr;
};

// Collective. Throws InvalidInput on all ranks.
void validate(const Request& request, MPI_Comm comm);

}  // namespace ESR
