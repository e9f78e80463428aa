// Stratimikos' list of Belos solvers is closed, so ESR is a solve strategy of its own.
#include "ESR_Stratimikos.hpp"

#include <Thyra_LinearOpSourceBase.hpp>
#include <Thyra_PreconditionerFactoryBase.hpp>
#include <Thyra_TpetraThyraWrappers.hpp>

#include "belos/Parameters.hpp"
#include "belos/Solvers.hpp"

namespace ESR {
namespace {

using Teuchos::RCP;
using ThyraOperator = Thyra::LinearOpBase<double>;
using Source = Thyra::LinearOpSourceBase<double>;
using ThyraPreconditioner = Thyra::PreconditionerBase<double>;
using PreconditionerFactory = Thyra::PreconditionerFactoryBase<double>;
using Strategy = Thyra::LinearOpWithSolveFactoryBase<double>;
using Unwrap =
    Thyra::TpetraOperatorVectorExtraction<Scalar, LocalOrdinal, GlobalOrdinal, Map::node_type>;

bool isTpetra(const RCP<const ThyraOperator>& op) {
  return dynamic_cast<
             const Thyra::TpetraLinearOp<Scalar, LocalOrdinal, GlobalOrdinal, Map::node_type>*>(
             op.get()) != nullptr;
}

RCP<const Operator> unwrap(const RCP<const ThyraOperator>& op) {
  if (op.is_null()) return Teuchos::null;
  if (!isTpetra(op))
    throw InvalidInput(
        "ESR: through Thyra, the operator and the preconditioner must wrap Tpetra operators");
  return Unwrap::getConstTpetraOperator(op);
}

class ThyraSolver final : public Thyra::LinearOpWithSolveBase<double> {
 public:
  explicit ThyraSolver(const SolverKind& chosen) : kind(chosen) {}

  RCP<const Thyra::VectorSpaceBase<double>> range() const override {
    return source.is_null() ? Teuchos::null : source->getOp()->range();
  }
  RCP<const Thyra::VectorSpaceBase<double>> domain() const override {
    return source.is_null() ? Teuchos::null : source->getOp()->domain();
  }

  RCP<const Source> source;
  RCP<const ThyraPreconditioner> preconditioner;
  RCP<Teuchos::ParameterList> parameters;
  const SolverKind& kind;
  RCP<SolverBase> manager = kind.make();

 private:
  bool opSupportedImpl(Thyra::EOpTransp transposed) const override {
    return source->getOp()->opSupported(transposed);
  }

  void applyImpl(const Thyra::EOpTransp transposed, const Thyra::MultiVectorBase<double>& x,
                 const Teuchos::Ptr<Thyra::MultiVectorBase<double>>& y, const double alpha,
                 const double beta) const override {
    source->getOp()->apply(transposed, x, y, alpha, beta);
  }

  bool solveSupportsImpl(Thyra::EOpTransp transposed) const override {
    return kind.method.needsSymmetry || Thyra::real_trans(transposed) == Thyra::NOTRANS;
  }

  bool solveSupportsNewImpl(
      Thyra::EOpTransp transposed,
      const Teuchos::Ptr<const Thyra::SolveCriteria<double>> criteria) const override {
    return criteria.is_null()
               ? solveSupportsImpl(transposed)
               : solveSupportsSolveMeasureTypeImpl(transposed, criteria->solveMeasureType);
  }

  bool solveSupportsSolveMeasureTypeImpl(Thyra::EOpTransp transposed,
                                         const Thyra::SolveMeasureType& measure) const override {
    return solveSupportsImpl(transposed) &&
           (measure.useDefault() || scalingFor(measure) != nullptr);
  }

  static const char* scalingFor(const Thyra::SolveMeasureType& measure) {
    if (measure.numerator != Thyra::SOLVE_MEASURE_NORM_RESIDUAL) return nullptr;
    if (measure.denominator == Thyra::SOLVE_MEASURE_NORM_RHS) return "Norm of RHS";
    if (measure.denominator == Thyra::SOLVE_MEASURE_NORM_INIT_RESIDUAL)
      return "Norm of Initial Residual";
    return measure.denominator == Thyra::SOLVE_MEASURE_ONE ? "None" : nullptr;
  }

  // The criteria of one solve must not outlast it.
  RCP<Teuchos::ParameterList> stoppingFor(const Thyra::SolveCriteria<double>* criteria) const {
    const Teuchos::ParameterList listed = readParameters(*parameters, kind.name()).described;
    auto stopping = Teuchos::parameterList();
    for (const char* name :
         {"Convergence Tolerance", "Maximum Iterations", "Implicit Residual Scaling"})
      stopping->setEntry(name, listed.getEntry(name));
    // The solver may have been given either name.
    stopping->setEntry("Residual Scaling", listed.getEntry("Implicit Residual Scaling"));
    const char* explicitScaling = "Explicit Residual Scaling";
    if (kind.method.hasCycles)
      stopping->setEntry(explicitScaling, listed.getEntry(explicitScaling));
    if (criteria == nullptr) return stopping;
    if (!solveSupportsSolveMeasureTypeImpl(Thyra::NOTRANS, criteria->solveMeasureType)) {
      throw InvalidInput(
          "ESR: the solve criteria must measure the residual's norm, alone or over that of B or of "
          "the initial residual");
    }
    if (const char* scaling = scalingFor(criteria->solveMeasureType)) {
      stopping->set("Implicit Residual Scaling", scaling).set("Residual Scaling", scaling);
      if (kind.method.hasCycles) stopping->set(explicitScaling, scaling);
    }
    if (criteria->requestedTol != Thyra::SolveCriteria<double>::unspecifiedTolerance())
      stopping->set("Convergence Tolerance", criteria->requestedTol);
    const auto& extra = criteria->extraParameters;
    if (!extra.is_null() && extra->isType<int>("Maximum Iterations"))
      stopping->set("Maximum Iterations", extra->get<int>("Maximum Iterations"));
    return stopping;
  }

  Thyra::SolveStatus<double> solveImpl(
      const Thyra::EOpTransp transposed, const Thyra::MultiVectorBase<double>& b,
      const Teuchos::Ptr<Thyra::MultiVectorBase<double>>& x,
      const Teuchos::Ptr<const Thyra::SolveCriteria<double>> criteria) const override {
    if (!solveSupportsImpl(transposed))
      throw InvalidInput("ESR: " + kind.name() + " does not solve with the transpose");
    const auto problem = Teuchos::rcp(new LinearProblem(
        unwrap(source->getOp()), Unwrap::getTpetraMultiVector(Teuchos::rcpFromPtr(x)),
        Unwrap::getConstTpetraMultiVector(Teuchos::rcpFromRef(b))));
    if (!preconditioner.is_null()) {
      const auto either = preconditioner->getUnspecifiedPrecOp();
      problem->setLeftPrec(unwrap(preconditioner->getLeftPrecOp()));
      problem->setRightPrec(unwrap(either.is_null() ? preconditioner->getRightPrecOp() : either));
    }
    problem->setProblem();
    manager->setParameters(stoppingFor(criteria.get()));
    manager->setProblem(problem);
    Thyra::SolveStatus<double> status;
    status.solveStatus = manager->solve() == Belos::Converged ? Thyra::SOLVE_STATUS_CONVERGED
                                                              : Thyra::SOLVE_STATUS_UNCONVERGED;
    status.achievedTol = manager->achievedTol();
    status.message = kind.name() + ": " + nameOf(manager->lastOutcome().reason);
    status.extraParameters = Teuchos::parameterList();
    for (const std::string prefix : {"", "Belos/"})
      status.extraParameters->set(prefix + "Iteration Count", manager->getNumIters());
    return status;
  }
};

// Its own factory, which makes copies of it.
class ThyraStrategy final : public Strategy, public Teuchos::AbstractFactory<Strategy> {
 public:
  ThyraStrategy(const SolverKind& kind, RCP<Context> context)
      : kind_(kind), context_(std::move(context)) {}

  RCP<Strategy> create() const override { return Teuchos::rcp(new ThyraStrategy(kind_, context_)); }

  bool acceptsPreconditionerFactory() const override { return true; }
  void setPreconditionerFactory(const RCP<PreconditionerFactory>& factory,
                                const std::string& /*name*/) override {
    preconditioning_ = factory;
  }
  RCP<PreconditionerFactory> getPreconditionerFactory() const override { return preconditioning_; }
  void unsetPreconditionerFactory(RCP<PreconditionerFactory>* factory,
                                  std::string* /*name*/) override {
    if (factory != nullptr) *factory = preconditioning_;
    preconditioning_ = Teuchos::null;
  }
  bool supportsPreconditionerInputType(const Thyra::EPreconditionerInputType type) const override {
    return type == Thyra::PRECONDITIONER_INPUT_TYPE_AS_OPERATOR;
  }
  bool isCompatible(const Source& source) const override { return isTpetra(source.getOp()); }

  RCP<Thyra::LinearOpWithSolveBase<double>> createOp() const override {
    const auto solver = Teuchos::rcp(new ThyraSolver(kind_));
    solver->manager->setContext(context_);
    return solver;
  }

  void initializeOp(const RCP<const Source>& source, Thyra::LinearOpWithSolveBase<double>* solver,
                    const Thyra::ESupportSolveUse use) const override {
    RCP<ThyraPreconditioner> preconditioner;
    if (!preconditioning_.is_null()) {
      preconditioner = preconditioning_->createPrec();
      preconditioning_->initializePrec(source, preconditioner.get());
    }
    initializePreconditionedOp(source, preconditioner, solver, use);
  }

  void initializePreconditionedOp(const RCP<const Source>& source,
                                  const RCP<const ThyraPreconditioner>& preconditioner,
                                  Thyra::LinearOpWithSolveBase<double>* solver,
                                  const Thyra::ESupportSolveUse /*use*/) const override {
    auto& ours = dynamic_cast<ThyraSolver&>(*solver);
    ours.source = source;
    ours.preconditioner = preconditioner;
    ours.parameters =
        Teuchos::parameterList(parameters_.is_null() ? Teuchos::ParameterList() : *parameters_);
    ours.manager->setParameters(ours.parameters);
  }

  void uninitializeOp(Thyra::LinearOpWithSolveBase<double>* solver, RCP<const Source>* source,
                      RCP<const ThyraPreconditioner>* preconditioner,
                      RCP<const Source>* approximation,
                      Thyra::ESupportSolveUse* use) const override {
    auto& ours = dynamic_cast<ThyraSolver&>(*solver);
    if (source != nullptr) *source = ours.source;
    if (preconditioner != nullptr) *preconditioner = ours.preconditioner;
    if (approximation != nullptr) *approximation = Teuchos::null;
    if (use != nullptr) *use = Thyra::SUPPORT_SOLVE_UNSPECIFIED;
    ours.source = Teuchos::null;
    ours.preconditioner = Teuchos::null;
  }

  void setParameterList(const RCP<Teuchos::ParameterList>& parameters) override {
    readParameters(*parameters, kind_.name());
    parameters_ = parameters;
  }
  RCP<Teuchos::ParameterList> getNonconstParameterList() override { return parameters_; }
  RCP<const Teuchos::ParameterList> getParameterList() const override { return parameters_; }
  RCP<Teuchos::ParameterList> unsetParameterList() override {
    return std::exchange(parameters_, Teuchos::null);
  }
  RCP<const Teuchos::ParameterList> getValidParameters() const override {
    return validParameters(kind_.name());
  }
  std::string description() const override { return kind_.name(); }

 private:
  const SolverKind& kind_;
  RCP<Context> context_;
  RCP<PreconditionerFactory> preconditioning_;
  RCP<Teuchos::ParameterList> parameters_;
};

}  // namespace

RCP<const Teuchos::AbstractFactory<Strategy>> thyraFactory(const RCP<Context>& context,
                                                           const std::string& name) {
  return Teuchos::rcp(new ThyraStrategy(solverKind(name), context));
}

const Outcome& lastOutcome(const Thyra::LinearOpWithSolveBase<double>& solver) {
  const auto* ours = dynamic_cast<const ThyraSolver*>(&solver);
  if (ours == nullptr)
    throw InvalidInput("ESR: lastOutcome() needs one of ESR's solvers, such as \"ESR PCG\"");
  return ours->manager->lastOutcome();
}

}  // namespace ESR
