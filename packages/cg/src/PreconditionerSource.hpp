// Where the preconditioner comes from, at the start and again for a new communicator.
#pragma once

#include "ESR_Callbacks.hpp"
#include "Ifpack2.hpp"

namespace ESR {

// What a drafted spare must be told, to build the same preconditioner as the others.
struct PreconditionerRecipe {
  bool given = false;  // by the application rather than by the parameter list
  double chebyshevEigenvalue = 0;
};

struct PreconditionerSource {
  Teuchos::RCP<const Operator> left;
  Teuchos::RCP<const Operator> right;
  Ifpack2Spec listed;  // used when neither of the above is there
  decltype(Callbacks::preconditioner) callback;

  // Both are collective, and return null for no preconditioner.
  Teuchos::RCP<const Operator> build(const Teuchos::RCP<const CrsMatrix>& matrix, MPI_Comm comm,
                                     PreconditionerRecipe& recipe) const;
  Teuchos::RCP<const Operator> rebuild(const Teuchos::RCP<const CrsMatrix>& matrix, MPI_Comm comm,
                                       const PreconditionerRecipe& recipe) const;

 private:
  Teuchos::RCP<const Operator> given() const;
};

}  // namespace ESR
