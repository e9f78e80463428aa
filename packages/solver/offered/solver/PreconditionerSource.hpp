// Where the preconditioner comes from, at the start and again for a new communicator.
#pragma once

#include "solver/Equations.hpp"
#include "solver/Ifpack2.hpp"
#include "solver/Multigrid.hpp"

namespace ESR::ESR_INSTANCE {

// What a drafted spare must be told, to build the same preconditioner as the others.
struct PreconditionerRecipe {
  bool given = false;  // by the application rather than by the parameter list
  ChebyshevPolynomial chebyshev;
  GeometryShape geometry;
  LevelCounts mueLu;  // of the application's own; none if it cannot be rebuilt
  int blockSize = 0;  // if A is a BlockCrsMatrix
};

// Builds as the given preconditioner was built.
using PreconditionerFactory = std::function<Teuchos::RCP<const Operator>(
    const Teuchos::RCP<const CrsMatrix>& matrix, const Geometry& geometry)>;

struct PreconditionerSource {
  Teuchos::RCP<const Operator> left;
  Teuchos::RCP<const Operator> right;
  PreconditionerFactory factory;  // may be empty
  PreconditionerSpec listed;      // used when neither operator is there
  Geometry geometry;              // for that, if it is MueLu

  bool isGiven() const { return !left.is_null() || !right.is_null(); }
  // Throws InvalidInput on this rank, without communicating.
  void validate(const Equations& equations, int rowBlockSize) const;

  // The rows that MueLu needs together.
  int rowsPerNode() const;

  // The rest are collective. These two return null for no preconditioner.
  Teuchos::RCP<const Operator> build(const Teuchos::RCP<const CrsMatrix>& matrix,
                                     MPI_Comm comm) const;
  // Nothing if it cannot be done.
  std::optional<Teuchos::RCP<const Operator>> rebuild(const Teuchos::RCP<const CrsMatrix>& matrix,
                                                      MPI_Comm comm,
                                                      const PreconditionerRecipe& recipe,
                                                      const Callbacks& callbacks) const;

  // `built` is what build() gave, and `original` the application's A.
  PreconditionerRecipe recipeFor(const Teuchos::RCP<const Operator>& built,
                                 const Operator& original, MPI_Comm comm) const;
  // In the recipe's shape. Null if there is none.
  std::shared_ptr<const OwnedColumns> geometryByRows(const PreconditionerRecipe& recipe,
                                                     int rows) const;
  // If a failure would leave Jacobi in the place of a given preconditioner that is not copied.
  void warnIfItWouldBeLost(const PreconditionerRecipe& recipe, const Callbacks& callbacks,
                           bool hasSpares, MPI_Comm comm) const;

 private:
  Teuchos::RCP<const Operator> given() const;
  std::optional<Hierarchy> ownMueLu() const;
  bool canChangeInPlace(const PreconditionerRecipe& recipe, MPI_Comm comm) const;
};

}  // namespace ESR::ESR_INSTANCE
