#include "Manager.hpp"

namespace ESR {

template <class SC, class LO, class GO, class NO>
class BasicSolverBase<SC, LO, GO, NO>::Impl : public ESR_INSTANCE::Manager {
 public:
  using Manager::Manager;
};

template <class SC, class LO, class GO, class NO>
BasicSolverBase<SC, LO, GO, NO>::BasicSolverBase(
    const std::string& name, const Teuchos::RCP<Problem>& problem,
    const Teuchos::RCP<Teuchos::ParameterList>& parameters)
    : impl_(std::make_unique<Impl>(ESR_INSTANCE::solverKind(name))) {
  impl_->problem = problem;
  if (!parameters.is_null()) impl_->setParameters(*parameters);
}

template <class SC, class LO, class GO, class NO>
BasicSolverBase<SC, LO, GO, NO>::~BasicSolverBase() = default;

template <class SC, class LO, class GO, class NO>
Belos::ReturnType BasicSolverBase<SC, LO, GO, NO>::solve() {
  return impl_->solve();
}

template <class SC, class LO, class GO, class NO>
void BasicSolverBase<SC, LO, GO, NO>::setProblem(const Teuchos::RCP<Problem>& problem) {
  impl_->problem = problem;
}

template <class SC, class LO, class GO, class NO>
void BasicSolverBase<SC, LO, GO, NO>::setParameters(
    const Teuchos::RCP<Teuchos::ParameterList>& parameters) {
  if (!parameters.is_null()) impl_->setParameters(*parameters);
}

template <class SC, class LO, class GO, class NO>
void BasicSolverBase<SC, LO, GO, NO>::reset(Belos::ResetType type) {
  if ((type & Belos::Problem) != 0 && !impl_->problem.is_null()) impl_->problem->setProblem();
}

template <class SC, class LO, class GO, class NO>
void BasicSolverBase<SC, LO, GO, NO>::setContext(
    const Teuchos::RCP<BasicContext<SC, LO, GO, NO>>& context) {
  impl_->setContext(ESR_INSTANCE::stateOf(context));
}

template <class SC, class LO, class GO, class NO>
void BasicSolverBase<SC, LO, GO, NO>::setCallbacks(
    const BasicCallbacks<SC, LO, GO, NO>& callbacks) {
  impl_->callbacks = callbacks;
}

template <class SC, class LO, class GO, class NO>
void BasicSolverBase<SC, LO, GO, NO>::addObserver(const std::shared_ptr<Observer>& observer) {
  impl_->observers.add(observer);
}

template <class SC, class LO, class GO, class NO>
const BasicOutcome<SC, LO, GO, NO>& BasicSolverBase<SC, LO, GO, NO>::lastOutcome() const {
  return impl_->lastOutcome();
}

template <class SC, class LO, class GO, class NO>
Teuchos::RCP<BasicSolverManager<SC, LO, GO, NO>> BasicSolverBase<SC, LO, GO, NO>::clone() const {
  return impl_->kind.make();
}

template <class SC, class LO, class GO, class NO>
const BasicLinearProblem<SC, LO, GO, NO>& BasicSolverBase<SC, LO, GO, NO>::getProblem() const {
  if (impl_->problem.is_null()) throw InvalidInput("ESR: the solver has no problem yet");
  return *impl_->problem;
}

template <class SC, class LO, class GO, class NO>
Teuchos::RCP<const Teuchos::ParameterList> BasicSolverBase<SC, LO, GO, NO>::getValidParameters()
    const {
  return ESR_INSTANCE::validParameters(impl_->kind.name());
}

template <class SC, class LO, class GO, class NO>
Teuchos::RCP<const Teuchos::ParameterList> BasicSolverBase<SC, LO, GO, NO>::getCurrentParameters()
    const {
  return impl_->currentParameters();
}

template <class SC, class LO, class GO, class NO>
auto BasicSolverBase<SC, LO, GO, NO>::achievedTol() const -> Magnitude {
  return impl_->outcome ? impl_->outcome->achievedTolerance : 0;
}

template <class SC, class LO, class GO, class NO>
int BasicSolverBase<SC, LO, GO, NO>::getNumIters() const {
  return impl_->outcome ? impl_->outcome->iterations : 0;
}

template <class SC, class LO, class GO, class NO>
auto BasicSolverBase<SC, LO, GO, NO>::getConditionEstimate() const -> Magnitude {
  return impl_->outcome ? impl_->outcome->conditionEstimate : -1;
}

template <class SC, class LO, class GO, class NO>
Teuchos::Array<Teuchos::RCP<Teuchos::Time>> BasicSolverBase<SC, LO, GO, NO>::getTimers() const {
  return Teuchos::tuple(impl_->timer());
}

template <class SC, class LO, class GO, class NO>
bool BasicSolverBase<SC, LO, GO, NO>::isLOADetected() const {
  const auto& outcome = impl_->outcome;
  return outcome && (outcome->reason == StopReason::LossOfAccuracy ||
                     outcome->reason == StopReason::HappyBreakdown);
}

template <class SC, class LO, class GO, class NO>
std::string BasicSolverBase<SC, LO, GO, NO>::description() const {
  return "Belos::" + impl_->kind.className;
}

template <class SC, class LO, class GO, class NO>
Teuchos::RCP<BasicSolverBase<SC, LO, GO, NO>> makeSolver(const std::string& name) {
  return ESR_INSTANCE::solverKind(name).make();
}

template <class SC, class LO, class GO, class NO>
const BasicOutcome<SC, LO, GO, NO>& lastOutcome(const BasicSolverManager<SC, LO, GO, NO>& solver) {
  const auto* ours = dynamic_cast<const BasicSolverBase<SC, LO, GO, NO>*>(&solver);
  if (ours == nullptr)
    throw InvalidInput("ESR: lastOutcome() needs one of ESR's solvers, such as \"ESR PCG\"");
  return ours->lastOutcome();
}

template class BasicSolverBase<ESR_SCALAR>;
template Teuchos::RCP<ESR_INSTANCE::SolverBase> makeSolver<ESR_SCALAR>(const std::string&);
template const ESR_INSTANCE::Outcome& lastOutcome(const ESR_INSTANCE::SolverManager&);

void ESR_INSTANCE::setPreconditionerFactory(SolverBase& solver, PreconditionerFactory factory) {
  Details::Access::implOf(solver).preconditionerFactory = std::move(factory);
}

}  // namespace ESR
