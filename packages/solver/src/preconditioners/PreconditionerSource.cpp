#include "solver/PreconditionerSource.hpp"

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "comm/Warning.hpp"
#include "linalg/PointMatrix.hpp"
#include "solver/Preconditioner.hpp"

namespace ESR::ESR_INSTANCE {

Teuchos::RCP<const Operator> PreconditionerSource::given() const {
  if (left.is_null()) return right;
  return right.is_null() ? left : splitPreconditioner(left, right);
}

void PreconditionerSource::validate(const Equations& equations, int rowBlockSize) const {
  if (isGiven() || listed.type.empty()) return;
  if (listed.isMueLu())
    validateMultigrid(listed.parameters, geometry, *equations.op->getDomainMap(), rowBlockSize);
}

Teuchos::RCP<const Operator> PreconditionerSource::build(
    const Teuchos::RCP<const CrsMatrix>& matrix, MPI_Comm comm) const {
  if (isGiven()) return given();
  if (matrix.is_null() && !listed.type.empty()) {
    throw InvalidInput(
        "ESR: the Preconditioner sublist needs a Tpetra::CrsMatrix, or a RowMatrix that gives its "
        "rows. Give a matrix-free problem its own preconditioner");
  }
  return listed.isMueLu() ? buildMultigrid(listed.parameters, geometry, matrix)
                          : buildIfpack2(listed, matrix, comm);
}

std::optional<Hierarchy> PreconditionerSource::ownMueLu() const {
  return left.is_null() != right.is_null() ? hierarchyOf(*given()) : std::nullopt;
}

int PreconditionerSource::rowsPerNode() const {
  if (!isGiven()) return listed.isMueLu() ? rowsPerNodeIn(listed.parameters) : 1;
  return ownMueLu().value_or(Hierarchy()).rowsPerNode;
}

PreconditionerRecipe PreconditionerSource::recipeFor(const Teuchos::RCP<const Operator>& built,
                                                     const Operator& original,
                                                     MPI_Comm comm) const {
  PreconditionerRecipe recipe;
  recipe.given = isGiven();
  recipe.blockSize = blockSizeOf(original);
  if (!built.is_null()) recipe.chebyshev = ChebyshevPolynomial::of(*built);
  if (!isGiven()) {
    if (listed.isMueLu()) recipe.geometry = shapeOf(geometry, rowsPerNode());
    return recipe;
  }
  const Hierarchy own = ownMueLu().value_or(Hierarchy());
  const auto fewest = static_cast<int>(minOverRanks(comm, own.canBeRebuilt ? own.levels : 0));
  if (fewest == 0) return recipe;
  recipe.mueLu = {fewest, static_cast<int>(maxOverRanks(comm, own.levels))};
  recipe.geometry = shapeOf(own.geometry, own.rowsPerNode);
  return recipe;
}

std::shared_ptr<const OwnedColumns> PreconditionerSource::geometryByRows(
    const PreconditionerRecipe& recipe, int rows) const {
  return toRows(isGiven() ? ownMueLu().value_or(Hierarchy()).geometry : geometry, recipe.geometry,
                rows);
}

bool PreconditionerSource::canChangeInPlace(const PreconditionerRecipe& recipe,
                                            MPI_Comm comm) const {
  // Ifpack2's block factorisations would hold on to the old matrix.
  const auto changeable = [&](const auto& op) {
    return op.is_null() ||
           (canChangeMatrix(*op) && (recipe.blockSize == 0 || isPointRelaxation(*op)));
  };
  return onAllRanks(
      comm, isGiven() && (recipe.mueLu.most > 0 || (changeable(left) && changeable(right))));
}

void PreconditionerSource::warnIfItWouldBeLost(const PreconditionerRecipe& recipe,
                                               const Callbacks& callbacks, bool hasSpares,
                                               MPI_Comm comm) const {
  if (!recipe.given || recipe.chebyshev.degree > 0 ||
      onAllRanks(comm, callbacks.preconditioner != nullptr) ||
      onAllRanks(comm, factory != nullptr && recipe.blockSize == 0))
    return;
  const bool possible = canChangeInPlace(recipe, comm);
  if (possible && !hasSpares) return;
  warnOnce(
      rankIn(comm) == 0,
      std::string(hasSpares && possible
                      ? "a spare cannot build this preconditioner, so a solve that drafts one"
                      : "this preconditioner cannot be rebuilt, so after a failure the solve") +
          " goes on with Jacobi. Use the Preconditioner sublist, Callbacks::preconditioner or "
          "Re-enter After Failure");
}

std::optional<Teuchos::RCP<const Operator>> PreconditionerSource::rebuild(
    const Teuchos::RCP<const CrsMatrix>& matrix, MPI_Comm comm, const PreconditionerRecipe& recipe,
    const Callbacks& callbacks) const {
  const bool chebyshev = recipe.chebyshev.degree > 0;
  if (!recipe.given) {
    if (listed.isMueLu()) return buildMultigrid(listed.parameters, geometry, matrix);
    PreconditionerSpec spec = listed;
    if (chebyshev)
      spec.parameters.set("chebyshev: max eigenvalue", recipe.chebyshev.largestEigenvalue);
    return buildIfpack2(spec, matrix, comm);
  }
  if (onAllRanks(comm, callbacks.preconditioner != nullptr))
    return callbacks.preconditioner(matrix);
  if (!chebyshev && recipe.blockSize == 0 && onAllRanks(comm, factory != nullptr))
    return factory(matrix, geometry);

  const bool changed = canChangeInPlace(recipe, comm);
  if (changed && recipe.mueLu.most > 0) {
    rebuildMueLu(*given(), recipe.mueLu, recipe.geometry.rowsPerNode, geometry, matrix);
  } else if (changed) {
    Teuchos::RCP<const RowMatrix> ofItsKind = matrix;
    if (recipe.blockSize > 0) ofItsKind = blockMatrixOf(*matrix, recipe.blockSize);
    if (!left.is_null()) changeMatrix(*left, ofItsKind, comm);
    if (!right.is_null()) changeMatrix(*right, ofItsKind, comm);
  }
  // The caller's object keeps its parameters, and estimates anew. This solve goes on with a twin.
  if (chebyshev) return buildIfpack2(recipe.chebyshev.spec(), matrix, comm);
  return changed ? std::optional(given()) : std::nullopt;
}

}  // namespace ESR::ESR_INSTANCE
