#include "PreconditionerSource.hpp"

#include "Warning.hpp"
#include "comm/src/Collectives.hpp"

namespace ESR {
namespace {

// z = Right(Left(r)), as Belos' CG applies a split preconditioner.
class Composition final : public Operator {
 public:
  Composition(Teuchos::RCP<const Operator> left, Teuchos::RCP<const Operator> right)
      : left_(std::move(left)), right_(std::move(right)) {}

  Teuchos::RCP<const Map> getDomainMap() const override { return left_->getDomainMap(); }
  Teuchos::RCP<const Map> getRangeMap() const override { return right_->getRangeMap(); }
  void apply(const MultiVector& x, MultiVector& y, Teuchos::ETransp mode, Scalar alpha,
             Scalar beta) const override {
    MultiVector between(left_->getRangeMap(), x.getNumVectors());
    left_->apply(x, between, mode);
    right_->apply(between, y, mode, alpha, beta);
  }

 private:
  Teuchos::RCP<const Operator> left_;
  Teuchos::RCP<const Operator> right_;
};

}  // namespace

Teuchos::RCP<const Operator> PreconditionerSource::given() const {
  if (left.is_null()) return right;
  if (right.is_null()) return left;
  return Teuchos::rcp(new Composition(left, right));
}

Teuchos::RCP<const Operator> PreconditionerSource::build(
    const Teuchos::RCP<const CrsMatrix>& matrix, MPI_Comm comm,
    PreconditionerRecipe& recipe) const {
  recipe.given = !left.is_null() || !right.is_null();
  if (recipe.given) return given();
  auto built = buildIfpack2(listed, matrix, comm);
  if (!built.is_null()) recipe.chebyshevEigenvalue = chebyshevEigenvalue(*built);
  return built;
}

Teuchos::RCP<const Operator> PreconditionerSource::rebuild(
    const Teuchos::RCP<const CrsMatrix>& matrix, MPI_Comm comm,
    const PreconditionerRecipe& recipe) const {
  if (!recipe.given) {
    Ifpack2Spec spec = listed;
    // A new estimate would differ with the partition, and make it another operator.
    if (recipe.chebyshevEigenvalue != 0) {
      spec.parameters.set("chebyshev: max eigenvalue", recipe.chebyshevEigenvalue);
    }
    return buildIfpack2(spec, matrix, comm);
  }
  if (onAllRanks(comm, callback != nullptr)) return callback(matrix);

  const auto changeable = [](const auto& op) { return op.is_null() || canChangeMatrix(*op); };
  if (onAllRanks(comm, !given().is_null() && changeable(left) && changeable(right))) {
    if (!left.is_null()) changeMatrix(*left, matrix, comm);
    if (!right.is_null()) changeMatrix(*right, matrix, comm);
    return given();
  }
  warnOnce(rankIn(comm) == 0,
           "the preconditioner cannot be rebuilt after a failure, so the solve goes on with "
           "Jacobi. Callbacks::preconditioner would rebuild it");
  return buildIfpack2(Ifpack2Spec::jacobi(), matrix, comm);
}

}  // namespace ESR
