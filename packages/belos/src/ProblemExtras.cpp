// What a Belos::LinearProblem has to say beyond its operators and vectors.
#include "Manager.hpp"
#include "linalg/OperatorProduct.hpp"
#include "solver/Request.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// Only a subclass can see whether setInitResVec() has been called.
struct ProblemWithMembers : LinearProblem {
  static bool hasUsersResidual(const LinearProblem& problem) {
    return !(problem.*&ProblemWithMembers::R0_user_).is_null();
  }
};

}  // namespace

ProblemExtras extrasOf(const Teuchos::RCP<const LinearProblem>& problem) {
  ProblemExtras extras;
  extras.residual = problem->getInitResVec();
  extras.preconditionedResidual = problem->getInitPrecResVec();
  extras.residualIsTheUsers = ProblemWithMembers::hasUsersResidual(*problem);
  const LinearProblem& object = *problem;
  if (typeid(object) == typeid(LinearProblem)) return extras;
  const auto calling = [&](auto method) {
    return operatorOf(
        problem->getOperator()->getDomainMap(),
        [problem, method](const MultiVector& x, MultiVector& y) { ((*problem).*method)(x, y); });
  };
  extras.op = calling(&LinearProblem::applyOp);
  extras.left = calling(&LinearProblem::applyLeftPrec);
  extras.right = calling(&LinearProblem::applyRightPrec);
  return extras;
}

}  // namespace ESR::ESR_INSTANCE
