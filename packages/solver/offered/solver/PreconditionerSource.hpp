// Where the preconditioner comes from, at the start and again for a new communicator.
#pragma once

#include "ESR_Callbacks.hpp"
#include "solver/Equations.hpp"
#include "solver/Ifpack2.hpp"
#include "solver/Multigrid.hpp"

namespace ESR {

// What a drafted spare must be told, to build the same preconditioner as the others.
struct PreconditionerRecipe {
  bool given = false;  // by the application rather than by the parameter list
  ChebyshevPolynomial chebyshev;
  GeometryShape geometry;
};

struct PreconditionerSource {
  Teuchos::RCP<const Operator> left;
  Teuchos::RCP<const Operator> right;
  PreconditionerSpec listed;  // used when neither of the above is there
  Geometry geometry;          // for that, if it is MueLu

  bool isGiven() const { return !left.is_null() || !right.is_null(); }
  // Throws InvalidInput on this rank, without communicating.
  void validate(const Equations& equations, int rowBlockSize) const;

  // Both are collective, and return null for no preconditioner.
  Teuchos::RCP<const Operator> build(const Teuchos::RCP<const CrsMatrix>& matrix,
                                     MPI_Comm comm) const;
  Teuchos::RCP<const Operator> rebuild(const Teuchos::RCP<const CrsMatrix>& matrix, MPI_Comm comm,
                                       const PreconditionerRecipe& recipe,
                                       const Callbacks& callbacks) const;

  // `built` is what build() gave.
  PreconditionerRecipe recipeFor(const Teuchos::RCP<const Operator>& built) const;

 private:
  Teuchos::RCP<const Operator> given() const;
};

}  // namespace ESR
