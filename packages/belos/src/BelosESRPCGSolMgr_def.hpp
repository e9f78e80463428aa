#pragma once

#include "BelosESRPCGSolMgr_decl.hpp"
#include "Manager.hpp"

namespace Belos {

template <class ScalarType, class MV, class OP>
ESRPCGSolMgr<ScalarType, MV, OP>::ESRPCGSolMgr()
    : manager_(std::make_unique<ESR::Details::Manager>()) {}

template <class ScalarType, class MV, class OP>
ESRPCGSolMgr<ScalarType, MV, OP>::ESRPCGSolMgr(
    const Teuchos::RCP<Problem>& problem, const Teuchos::RCP<Teuchos::ParameterList>& parameters)
    : ESRPCGSolMgr() {
  manager_->problem = problem;
  if (!parameters.is_null()) manager_->setParameters(*parameters);
}

template <class ScalarType, class MV, class OP>
ESRPCGSolMgr<ScalarType, MV, OP>::~ESRPCGSolMgr() = default;

template <class ScalarType, class MV, class OP>
ReturnType ESRPCGSolMgr<ScalarType, MV, OP>::solve() {
  return manager_->solve();
}

template <class ScalarType, class MV, class OP>
void ESRPCGSolMgr<ScalarType, MV, OP>::setProblem(const Teuchos::RCP<Problem>& problem) {
  manager_->problem = problem;
}

template <class ScalarType, class MV, class OP>
void ESRPCGSolMgr<ScalarType, MV, OP>::setParameters(
    const Teuchos::RCP<Teuchos::ParameterList>& parameters) {
  if (!parameters.is_null()) manager_->setParameters(*parameters);
}

template <class ScalarType, class MV, class OP>
void ESRPCGSolMgr<ScalarType, MV, OP>::reset(ResetType type) {
  if ((type & Belos::Problem) != 0 && !manager_->problem.is_null()) manager_->problem->setProblem();
}

template <class ScalarType, class MV, class OP>
void ESRPCGSolMgr<ScalarType, MV, OP>::setContext(const Teuchos::RCP<ESR::Context>& context) {
  manager_->setContext(context);
}

template <class ScalarType, class MV, class OP>
void ESRPCGSolMgr<ScalarType, MV, OP>::setCallbacks(const ESR::Callbacks& callbacks) {
  manager_->callbacks = callbacks;
}

template <class ScalarType, class MV, class OP>
void ESRPCGSolMgr<ScalarType, MV, OP>::addObserver(const std::shared_ptr<ESR::Observer>& observer) {
  manager_->observers.add(observer);
}

template <class ScalarType, class MV, class OP>
const ESR::Outcome& ESRPCGSolMgr<ScalarType, MV, OP>::lastOutcome() const {
  return manager_->lastOutcome();
}

template <class ScalarType, class MV, class OP>
auto ESRPCGSolMgr<ScalarType, MV, OP>::clone() const
    -> Teuchos::RCP<SolverManager<ScalarType, MV, OP>> {
  return Teuchos::rcp(new ESRPCGSolMgr);
}

template <class ScalarType, class MV, class OP>
auto ESRPCGSolMgr<ScalarType, MV, OP>::getProblem() const -> const Problem& {
  if (manager_->problem.is_null()) throw ESR::InvalidInput("ESR: the solver has no problem yet");
  return *manager_->problem;
}

template <class ScalarType, class MV, class OP>
auto ESRPCGSolMgr<ScalarType, MV, OP>::getValidParameters() const
    -> Teuchos::RCP<const Teuchos::ParameterList> {
  return ESR::validParameters();
}

template <class ScalarType, class MV, class OP>
auto ESRPCGSolMgr<ScalarType, MV, OP>::getCurrentParameters() const
    -> Teuchos::RCP<const Teuchos::ParameterList> {
  return manager_->currentParameters();
}

template <class ScalarType, class MV, class OP>
auto ESRPCGSolMgr<ScalarType, MV, OP>::achievedTol() const -> Magnitude {
  return manager_->outcome ? manager_->outcome->achievedTolerance : 0;
}

template <class ScalarType, class MV, class OP>
int ESRPCGSolMgr<ScalarType, MV, OP>::getNumIters() const {
  return manager_->outcome ? manager_->outcome->iterations : 0;
}

template <class ScalarType, class MV, class OP>
auto ESRPCGSolMgr<ScalarType, MV, OP>::getConditionEstimate() const -> Magnitude {
  return manager_->outcome ? manager_->outcome->conditionEstimate : -1;
}

template <class ScalarType, class MV, class OP>
Teuchos::Array<Teuchos::RCP<Teuchos::Time>> ESRPCGSolMgr<ScalarType, MV, OP>::getTimers() const {
  return Teuchos::tuple(manager_->timer());
}

}  // namespace Belos
