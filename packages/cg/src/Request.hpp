// What a solve is asked to do.
#pragma once

#include <atomic>

#include "Equations.hpp"
#include "PreconditionerSource.hpp"
#include "Settings.hpp"

namespace ESR {

// The application's own data, which a solve takes through its failures. All calls are collective.
class Passenger {
 public:
  virtual ~Passenger() = default;
  // The solve for `x` begins.
  virtual void board(const MultiVector& x, const Settings& settings) = 0;
  // Makes new copies in place of those on dead ranks.
  virtual void protectAgain() = 0;
  // The solve is ending on another communicator. This may be called again after a further failure.
  virtual void prepareToAlight(const Teuchos::RCP<const Map>& map, const Columns& x) = 0;
};

// On a drafted spare, the Tpetra objects are null, and the others' settings and lists count.
struct Request {
  Settings settings;
  Equations equations;
  Teuchos::RCP<const MultiVector> initialGuess;
  PreconditionerSource preconditioner;
  PreconditionerSpec recoverySolver = PreconditionerSpec::jacobi();
  Callbacks callbacks;
  Passenger* passenger = nullptr;
  const std::atomic<bool>* stopRequested = nullptr;
};

// Collective. Throws InvalidInput on all ranks.
void validate(const Request& request, MPI_Comm comm);

}  // namespace ESR
