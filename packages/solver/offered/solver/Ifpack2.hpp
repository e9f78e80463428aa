// The only place that knows Ifpack2.
#pragma once

#include "linalg/Compatibility.hpp"
#include "solver/PreconditionerSpec.hpp"

namespace ESR::ESR_INSTANCE {

// Collective over the matrix's communicator, of which `comm` is ESR's copy. An error on any rank
// is InvalidInput on all.
Teuchos::RCP<const Operator> buildIfpack2(const PreconditionerSpec& spec,
                                          const Teuchos::RCP<const CrsMatrix>& matrix,
                                          MPI_Comm comm);

// The same for Jacobi, but null if a diagonal entry is 0.
Teuchos::RCP<const Operator> jacobiIfDefined(const Teuchos::RCP<const CrsMatrix>& matrix,
                                             MPI_Comm comm);

// Tries the spec on a small matrix, so that a mistake shows now and not in a recovery.
void validate(const PreconditionerSpec& spec);

bool isPointRelaxation(const Operator& op);

// Scales each row by its entry. Does not communicate.
Teuchos::RCP<const Operator> diagonalOperator(
    const Teuchos::RCP<const Tpetra::Vector<Scalar>>& entries);

// What makes a Chebyshev preconditioner the operator that it is. A new estimate of the eigenvalue
// would differ with the partition.
struct ChebyshevPolynomial {
  int degree = 0;  // 0 for any other operator
  double largestEigenvalue = 0;
  double eigenvalueRatio = 0;
  double boost = 0;

  static ChebyshevPolynomial of(const Operator& op);
  PreconditionerSpec spec() const;
};

bool canChangeMatrix(const Operator& op);
// Collective: sets up an Ifpack2 object again.
void changeMatrix(const Operator& op, const Teuchos::RCP<const RowMatrix>& matrix, MPI_Comm comm);

}  // namespace ESR::ESR_INSTANCE
