// What a solve is asked to do.
#pragma once

#include <atomic>

#include "solver/Equations.hpp"
#include "solver/Layout.hpp"
#include "solver/Method.hpp"
#include "solver/PreconditionerSource.hpp"

namespace ESR::ESR_INSTANCE {

class RescuedSolution;

// The application's own data, which a solve takes through its failures. All calls are collective.
class RecoveryClient {
 public:
  virtual ~RecoveryClient() = default;
  // The solve for `x` begins.
  virtual void beginSolve(const MultiVector& x, const Settings& settings) = 0;
  // How the rows of X hang together. `layout` is the matrix's.
  virtual void noteGraph(const CrsMatrix& matrix, const Layout& layout) = 0;
  // Makes new copies in place of those on dead ranks.
  virtual void protectAgain() = 0;
  // The solve is ending on another communicator. This may be called again after a further failure.
  virtual void prepareRestore(const Teuchos::RCP<const Map>& map, const Columns& x) = 0;
};

// What Belos::LinearProblem adds to its operators and vectors. All may be null.
struct ProblemExtras {
  // b − A x for the guess, and the same after the left preconditioner.
  Teuchos::RCP<const MultiVector> residual;
  Teuchos::RCP<const MultiVector> preconditionedResidual;
  bool residualIsTheUsers = false;  // and not the problem's own, which may be out of date
  // How a subclass applies the operator and the preconditioners.
  Teuchos::RCP<const Operator> op;
  Teuchos::RCP<const Operator> left;
  Teuchos::RCP<const Operator> right;
};

// On a drafted spare, the Tpetra objects are null, and the others' settings and lists count.
struct Request {
  const Method* method = nullptr;
  Settings settings;
  Equations equations;
  Teuchos::RCP<const MultiVector> initialGuess;
  ProblemExtras problem;
  PreconditionerSource preconditioner;
  PreconditionerSpec recoverySolver = PreconditionerSpec::jacobi();
  Callbacks callbacks;
  RecoveryClient* client = nullptr;
  RescuedSolution* rescued = nullptr;  // needed by Settings::reenter
  bool sparesKnowDirectory = true;     // false once it has been changed while they wait
  std::function<void()> afterCommit;   // of the client's data, if there is any; may be empty
  const std::atomic<bool>* stopRequested = nullptr;
};

// Row Block Size, or the multiple of it that the matrix or the preconditioner needs.
int rowBlockSizeFor(const Request& request);

// Collective. Throws InvalidInput on all ranks.
void validate(const Request& request, MPI_Comm comm);

// Collective. A valid request with the operators that Belos would apply, where that is not what the
// entries of its matrices say, and with a CrsMatrix in place of another RowMatrix.
Request withOperatorsToUse(Request request, MPI_Comm comm);

}  // namespace ESR::ESR_INSTANCE
