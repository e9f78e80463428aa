// Stratimikos' list of Belos solvers is closed, so ESR is a solve strategy of its own.
#include "ESR_Stratimikos.hpp"

#include <Thyra_DefaultLinearOpSource.hpp>
#include <Thyra_PreconditionerFactoryBase.hpp>
#include <Thyra_TpetraThyraWrappers.hpp>

#include "ThyraToTpetra.hpp"
#include "belos/Parameters.hpp"
#include "belos/Solvers.hpp"
#include "solver/Preconditioner.hpp"

namespace ESR {
namespace {

using Teuchos::RCP;
using Source = Thyra::LinearOpSourceBase<double>;
using ThyraPreconditioner = Thyra::PreconditionerBase<double>;
using ThyraFactory = Thyra::PreconditionerFactoryBase<double>;
using Strategy = Thyra::LinearOpWithSolveFactoryBase<double>;
using Unwrap =
    Thyra::TpetraOperatorVectorExtraction<Scalar, LocalOrdinal, GlobalOrdinal, Map::node_type>;

bool isTpetra(const ThyraVectors& vectors) {
  using Node = Map::node_type;
  using Several = Thyra::TpetraMultiVector<Scalar, LocalOrdinal, GlobalOrdinal, Node>;
  using One = Thyra::TpetraVector<Scalar, LocalOrdinal, GlobalOrdinal, Node>;
  return dynamic_cast<const Several*>(&vectors) != nullptr ||
         dynamic_cast<const One*>(&vectors) != nullptr;
}

struct Sides {
  RCP<const Operator> left;
  RCP<const Operator> right;
};

Sides sidesOf(const ThyraPreconditioner& preconditioner, const RCP<const Map>& map) {
  const auto either = preconditioner.getUnspecifiedPrecOp();
  return {toTpetra(preconditioner.getLeftPrecOp(), map),
          toTpetra(either.is_null() ? preconditioner.getRightPrecOp() : either, map)};
}

// MueLu's list has the geometry on the old communicator, and a spare's may have none.
RCP<Teuchos::ParameterList> withGeometry(const RCP<const Teuchos::ParameterList>& old,
                                         const Geometry& geometry) {
  auto list = Teuchos::parameterList(old.is_null() ? Teuchos::ParameterList() : *old);
  for (const auto& [name, vectors] : {std::pair{"Coordinates", geometry.coordinates},
                                      std::pair{"Nullspace", geometry.nullSpace}}) {
    if (vectors.is_null()) continue;
    list->sublist("user data").remove(name, false);
    list->remove(name, false);
    list->set(name, vectors);
  }
  return list;
}

PreconditionerFactory rebuildingBy(const RCP<ThyraFactory>& factory) {
  if (factory.is_null()) return {};
  return [factory](const RCP<const CrsMatrix>& matrix, const Geometry& geometry) {
    std::shared_ptr<void> listGoesBack;
    if (!geometry.coordinates.is_null() || !geometry.nullSpace.is_null()) {
      const auto own = factory->getNonconstParameterList();
      listGoesBack = {nullptr, [=](void* /*nothing*/) { factory->setParameterList(own); }};
      factory->setParameterList(withGeometry(own, geometry));
    }
    const auto built = factory->createPrec();
    const RCP<const Operator> op = matrix;
    factory->initializePrec(Thyra::defaultLinearOpSource(Thyra::createConstLinearOp(op)),
                            built.get());
    const auto [left, right] = sidesOf(*built, matrix->getDomainMap());
    return left.is_null() ? right : right.is_null() ? left : splitPreconditioner(left, right);
  };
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
    const RCP<const Map> map = mapOf(*domain());
    // A Context knows a kept X by its memory.
    const bool inPlace = isTpetra(*x);
    const auto solution =
        inPlace ? Unwrap::getTpetraMultiVector(Teuchos::rcpFromPtr(x)) : copyToTpetra(*x, map);
    const auto problem = Teuchos::rcp(
        new LinearProblem(toTpetra(source->getOp(), map), solution,
                          isTpetra(b) ? Unwrap::getConstTpetraMultiVector(Teuchos::rcpFromRef(b))
                                      : RCP<const MultiVector>(copyToTpetra(b, map))));
    if (!preconditioner.is_null()) {
      const auto [left, right] = sidesOf(*preconditioner, map);
      problem->setLeftPrec(left);
      problem->setRightPrec(right);
    }
    problem->setProblem();
    manager->setParameters(stoppingFor(criteria.get()));
    manager->setProblem(problem);
    Thyra::SolveStatus<double> status;
    status.solveStatus = manager->solve() == Belos::Converged ? Thyra::SOLVE_STATUS_CONVERGED
                                                              : Thyra::SOLVE_STATUS_UNCONVERGED;
    if (!inPlace) copyToThyra(*solution, *x);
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
  void setPreconditionerFactory(const RCP<ThyraFactory>& factory,
                                const std::string& /*name*/) override {
    preconditioning_ = factory;
  }
  RCP<ThyraFactory> getPreconditionerFactory() const override { return preconditioning_; }
  void unsetPreconditionerFactory(RCP<ThyraFactory>* factory, std::string* /*name*/) override {
    if (factory != nullptr) *factory = preconditioning_;
    preconditioning_ = Teuchos::null;
  }
  bool supportsPreconditionerInputType(const Thyra::EPreconditionerInputType type) const override {
    return type == Thyra::PRECONDITIONER_INPUT_TYPE_AS_OPERATOR;
  }
  bool isCompatible(const Source& /*source*/) const override { return true; }

  RCP<Thyra::LinearOpWithSolveBase<double>> createOp() const override {
    const auto solver = Teuchos::rcp(new ThyraSolver(kind_));
    // A spare never initialises it.
    solver->manager->setParameters(parameters_);
    solver->manager->setContext(context_);
    ESR::setPreconditionerFactory(*solver->manager, rebuildingBy(preconditioning_));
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
    // Stratimikos' default factory is for Epetra.
    const bool fits = !preconditioning_.is_null() && preconditioning_->isCompatible(*source);
    ESR::setPreconditionerFactory(*ours.manager,
                                  fits ? rebuildingBy(preconditioning_) : PreconditionerFactory());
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
  RCP<ThyraFactory> preconditioning_;
  RCP<Teuchos::ParameterList> parameters_;
};

SolverBase& managerOf(const Thyra::LinearOpWithSolveBase<double>& solver, const std::string& call) {
  const auto* ours = dynamic_cast<const ThyraSolver*>(&solver);
  if (ours == nullptr)
    throw InvalidInput("ESR: " + call + " needs one of ESR's solvers, such as \"ESR PCG\"");
  return *ours->manager;
}

}  // namespace

RCP<const Teuchos::AbstractFactory<Strategy>> thyraFactory(const RCP<Context>& context,
                                                           const std::string& name) {
  return Teuchos::rcp(new ThyraStrategy(solverKind(name), context));
}

void addObserver(Thyra::LinearOpWithSolveBase<double>& solver,
                 const std::shared_ptr<Observer>& observer) {
  managerOf(solver, "addObserver()").addObserver(observer);
}

const Outcome& lastOutcome(const Thyra::LinearOpWithSolveBase<double>& solver) {
  return managerOf(solver, "lastOutcome()").lastOutcome();
}

}  // namespace ESR
