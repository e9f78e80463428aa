// The only place that knows Ifpack2.
#pragma once

#include <Teuchos_ParameterList.hpp>

#include "ESR_TpetraTypes.hpp"

namespace ESR {

struct Ifpack2Spec {
  std::string type;  // empty for no preconditioner
  Teuchos::ParameterList parameters;

  static Ifpack2Spec jacobi() { return {"RELAXATION", {}}; }
};

// Collective. Gives the ranks that `lack` it the spec of `root`, as far as XML can express it.
void shareSpec(Ifpack2Spec& spec, MPI_Comm comm, int root, bool lack);

// Collective over the matrix's communicator, of which `comm` is ESR's copy. An error on any rank
// is InvalidInput on all.
Teuchos::RCP<const Operator> buildIfpack2(const Ifpack2Spec& spec,
                                          const Teuchos::RCP<const CrsMatrix>& matrix,
                                          MPI_Comm comm);

// Tries the spec on a small matrix, so that a mistake shows now and not in a recovery.
void validate(const Ifpack2Spec& spec);

bool isPointRelaxation(const Operator& op);

// Scales each row by its entry. Does not communicate.
Teuchos::RCP<const Operator> diagonalOperator(
    const Teuchos::RCP<const Tpetra::Vector<Scalar>>& entries);

// The eigenvalue estimate that a Chebyshev preconditioner works with; 0 for any other operator.
double chebyshevEigenvalue(const Operator& op);

bool canChangeMatrix(const Operator& op);
// Collective: sets up an Ifpack2 object again.
void changeMatrix(const Operator& op, const Teuchos::RCP<const CrsMatrix>& matrix, MPI_Comm comm);

}  // namespace ESR
