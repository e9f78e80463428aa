#include "solver/PreconditionerSource.hpp"

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "comm/Warning.hpp"
#include "solver/Preconditioner.hpp"

namespace ESR {

Teuchos::RCP<const Operator> PreconditionerSource::given() const {
  if (left.is_null()) return right;
  return right.is_null() ? left : splitPreconditioner(left, right);
}

void PreconditionerSource::validate(const Equations& equations, int rowBlockSize) const {
  if (isGiven() || listed.type.empty()) return;
  if (equations.matrix().is_null()) {
    throw InvalidInput(
        "ESR: the Preconditioner sublist needs a Tpetra::CrsMatrix. Give a matrix-free problem its "
        "own preconditioner");
  }
  if (listed.isMueLu())
    validateMultigrid(listed.parameters, geometry, *equations.op->getDomainMap(), rowBlockSize);
}

Teuchos::RCP<const Operator> PreconditionerSource::build(
    const Teuchos::RCP<const CrsMatrix>& matrix, MPI_Comm comm) const {
  if (isGiven()) return given();
  return listed.isMueLu() ? buildMueLu(listed.parameters, geometry, matrix)
                          : buildIfpack2(listed, matrix, comm);
}

PreconditionerRecipe PreconditionerSource::recipeFor(
    const Teuchos::RCP<const Operator>& built) const {
  PreconditionerRecipe recipe;
  recipe.given = isGiven();
  if (!built.is_null()) recipe.chebyshev = ChebyshevPolynomial::of(*built);
  if (!isGiven() && listed.isMueLu())
    recipe.geometry = shapeOf(geometry, rowsPerNodeIn(listed.parameters));
  return recipe;
}

Teuchos::RCP<const Operator> PreconditionerSource::rebuild(
    const Teuchos::RCP<const CrsMatrix>& matrix, MPI_Comm comm, const PreconditionerRecipe& recipe,
    const Callbacks& callbacks) const {
  const bool chebyshev = recipe.chebyshev.degree > 0;
  if (!recipe.given) {
    if (listed.isMueLu()) return buildMueLu(listed.parameters, geometry, matrix);
    PreconditionerSpec spec = listed;
    if (chebyshev)
      spec.parameters.set("chebyshev: max eigenvalue", recipe.chebyshev.largestEigenvalue);
    return buildIfpack2(spec, matrix, comm);
  }
  if (onAllRanks(comm, callbacks.preconditioner != nullptr))
    return callbacks.preconditioner(matrix);

  const auto changeable = [](const auto& op) { return op.is_null() || canChangeMatrix(*op); };
  const bool changed = onAllRanks(comm, isGiven() && changeable(left) && changeable(right));
  if (changed && !left.is_null()) changeMatrix(*left, matrix, comm);
  if (changed && !right.is_null()) changeMatrix(*right, matrix, comm);
  // The caller's object keeps its parameters, and estimates anew. This solve goes on with a twin.
  if (chebyshev) return buildIfpack2(recipe.chebyshev.spec(), matrix, comm);
  if (changed) return given();
  warnOnce(rankIn(comm) == 0,
           "the preconditioner cannot be rebuilt after a failure, so the solve goes on with "
           "Jacobi. Callbacks::preconditioner would rebuild it");
  return jacobiIfDefined(matrix, comm);
}

}  // namespace ESR
