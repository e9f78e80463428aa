#include "Manager.hpp"

namespace ESR {

SolverBase::SolverBase(const std::string& name, const Teuchos::RCP<Problem>& problem,
                       const Teuchos::RCP<Teuchos::ParameterList>& parameters)
    : manager_(std::make_unique<Details::Manager>(solverKind(name))) {
  manager_->problem = problem;
  if (!parameters.is_null()) manager_->setParameters(*parameters);
}

SolverBase::~SolverBase() = default;

Belos::ReturnType SolverBase::solve() {
  return manager_->solve();
}

void SolverBase::setProblem(const Teuchos::RCP<Problem>& problem) {
  manager_->problem = problem;
}

void SolverBase::setParameters(const Teuchos::RCP<Teuchos::ParameterList>& parameters) {
  if (!parameters.is_null()) manager_->setParameters(*parameters);
}

void SolverBase::reset(Belos::ResetType type) {
  if ((type & Belos::Problem) != 0 && !manager_->problem.is_null()) manager_->problem->setProblem();
}

void SolverBase::setContext(const Teuchos::RCP<Context>& context) {
  manager_->setContext(context);
}

void SolverBase::setCallbacks(const Callbacks& callbacks) {
  manager_->callbacks = callbacks;
}

void Details::SolverAccess::setPreconditionerFactory(SolverBase& solver,
                                                     PreconditionerFactory factory) {
  solver.manager_->preconditionerFactory = std::move(factory);
}

void SolverBase::addObserver(const std::shared_ptr<Observer>& observer) {
  manager_->observers.add(observer);
}

const Outcome& SolverBase::lastOutcome() const {
  return manager_->lastOutcome();
}

Teuchos::RCP<SolverManager> SolverBase::clone() const {
  return manager_->kind.make();
}

const LinearProblem& SolverBase::getProblem() const {
  if (manager_->problem.is_null()) throw InvalidInput("ESR: the solver has no problem yet");
  return *manager_->problem;
}

Teuchos::RCP<const Teuchos::ParameterList> SolverBase::getValidParameters() const {
  return validParameters(manager_->kind.name());
}

Teuchos::RCP<const Teuchos::ParameterList> SolverBase::getCurrentParameters() const {
  return manager_->currentParameters();
}

Scalar SolverBase::achievedTol() const {
  return manager_->outcome ? manager_->outcome->achievedTolerance : 0;
}

int SolverBase::getNumIters() const {
  return manager_->outcome ? manager_->outcome->iterations : 0;
}

Scalar SolverBase::getConditionEstimate() const {
  return manager_->outcome ? manager_->outcome->conditionEstimate : -1;
}

Teuchos::Array<Teuchos::RCP<Teuchos::Time>> SolverBase::getTimers() const {
  return Teuchos::tuple(manager_->timer());
}

bool SolverBase::isLOADetected() const {
  const std::optional<Outcome>& outcome = manager_->outcome;
  return outcome && (outcome->reason == StopReason::LossOfAccuracy ||
                     outcome->reason == StopReason::HappyBreakdown);
}

std::string SolverBase::description() const {
  return "Belos::" + manager_->kind.className;
}

const Outcome& lastOutcome(const SolverManager& solver) {
  const auto* ours = dynamic_cast<const SolverBase*>(&solver);
  if (ours == nullptr)
    throw InvalidInput("ESR: lastOutcome() needs one of ESR's solvers, such as \"ESR PCG\"");
  return ours->lastOutcome();
}

}  // namespace ESR
