// Written against ESR 0.1.0. Never edit this file.
//
// All that needs Trilinos is in this one file, as its headers take most of the time to compile.
#include <BelosESRPCGSolMgr.hpp>
#include <BelosESRPCGSolMgr_decl.hpp>
#include <BelosSolverFactory.hpp>
#include <ESR_AugmentedSpMV.hpp>
#include <ESR_Callbacks.hpp>
#include <ESR_Context.hpp>
#include <ESR_Outcome.hpp>
#include <ESR_RedundancyMap.hpp>
#include <ESR_Report.hpp>
#include <ESR_Route.hpp>
#include <ESR_TpetraTypes.hpp>
#include <Tpetra_Core.hpp>
#include <csignal>
#include <sstream>

#ifdef WITH_STRATIMIKOS
#include <ESR_Stratimikos.hpp>
#include <Stratimikos_DefaultLinearSolverBuilder.hpp>
#include <Thyra_LinearOpWithSolveFactoryHelpers.hpp>
#include <Thyra_TpetraThyraWrappers.hpp>
#endif

#include "parts.hpp"

namespace {

using Teuchos::ParameterList;
using Teuchos::RCP;
using Teuchos::rcp;
using Solver = Belos::ESRPCGSolMgr<ESR::Scalar, ESR::MultiVector, ESR::Operator>;
using Vector = Tpetra::Vector<ESR::Scalar>;
using MapPointer = RCP<const ESR::Map>;

static_assert(std::is_same_v<ESR::Scalar, double>);
static_assert(std::is_same_v<Solver::Magnitude, double>);
static_assert(std::is_same_v<Solver::Problem, ESR::LinearProblem>);
static_assert(std::is_base_of_v<ESR::SolverManager, Solver>);
static_assert(std::is_base_of_v<ESR::Report, ESR::Outcome>);
static_assert(std::is_base_of_v<ESR::Error, ESR::CommunicatorChanged>);
static_assert(std::is_same_v<ESR::Context::ByteAccess::result_type, std::pair<void*, std::size_t>>);

constexpr int rows = 120;

MapPointer evenMap(const RCP<const Teuchos::Comm<int>>& comm) {
  return rcp(new ESR::Map(rows, 0, comm));
}

RCP<ESR::CrsMatrix> tridiagonal(const MapPointer& map, double diagonal = 2.1, double side = -1) {
  auto matrix = rcp(new ESR::CrsMatrix(map, 3));
  for (ESR::GlobalOrdinal row = 0; row < rows; ++row) {
    if (!map->isNodeGlobalElement(row)) continue;
    for (const ESR::GlobalOrdinal column : {row - 1, row, row + 1}) {
      const double value = column == row ? diagonal : side;
      if (column >= 0 && column < rows && value != 0)
        matrix->insertGlobalValues(row, 1, &value, &column);
    }
  }
  matrix->fillComplete();
  return matrix;
}

double exactAt(ESR::GlobalOrdinal row, int column) {
  return static_cast<double>(1 + (row * row + column) % 7);
}

RCP<ESR::MultiVector> exact(const MapPointer& map, int columns) {
  auto x = rcp(new ESR::MultiVector(map, columns));
  for (ESR::GlobalOrdinal row = 0; row < rows; ++row) {
    if (!map->isNodeGlobalElement(row)) continue;
    for (int c = 0; c < columns; ++c) x->replaceGlobalValue(row, c, exactAt(row, c));
  }
  return x;
}

RCP<ESR::MultiVector> product(const ESR::Operator& op, const ESR::MultiVector& x) {
  auto y = rcp(new ESR::MultiVector(x.getMap(), x.getNumVectors()));
  op.apply(x, *y);
  return y;
}

double distance(const ESR::MultiVector& x, const ESR::MultiVector& y) {
  ESR::MultiVector difference(x, Teuchos::Copy);
  difference.update(-1, y, 1);
  Teuchos::Array<double> norms(static_cast<int>(x.getNumVectors()));
  difference.norm1(norms());
  double sum = 0;
  for (const double norm : norms) sum += norm;
  return sum;
}

bool isExact(const ESR::MultiVector& x, double tolerance = 1e-4) {
  return x.getGlobalLength() == rows &&
         distance(x, *exact(x.getMap(), static_cast<int>(x.getNumVectors()))) <= tolerance;
}

RCP<ESR::LinearProblem> problemFor(const RCP<const ESR::Operator>& op,
                                   RCP<ESR::MultiVector> x = Teuchos::null) {
  if (x.is_null()) x = rcp(new ESR::MultiVector(op->getDomainMap(), 1));
  const auto b = product(*op, *exact(x->getMap(), static_cast<int>(x->getNumVectors())));
  auto problem = rcp(new ESR::LinearProblem(op, x, b));
  problem->setProblem();
  return problem;
}

class MatrixFree final : public ESR::Operator {
 public:
  explicit MatrixFree(RCP<const ESR::CrsMatrix> matrix) : matrix_(std::move(matrix)) {}
  MapPointer getDomainMap() const override { return matrix_->getDomainMap(); }
  MapPointer getRangeMap() const override { return matrix_->getRangeMap(); }
  void apply(const ESR::MultiVector& x, ESR::MultiVector& y, Teuchos::ETransp mode, double alpha,
             double beta) const override {
    matrix_->apply(x, y, mode, alpha, beta);
  }

 private:
  RCP<const ESR::CrsMatrix> matrix_;
};

struct AtIteration final : ESR::Observer {
  void iterated(const ESR::Progress& progress) override {
    if (progress.iteration == 14 && action) action();
  }
  std::function<void()> action;
};

std::function<void()> killOf(int rank) {
  return [rank] {
    if (rank == worldRank()) std::raise(SIGKILL);
  };
}

RCP<ParameterList> everyParameter() {
  auto list = Teuchos::parameterList();
  const RCP<std::ostream> stream = rcp(new std::ostringstream);
  list->set("Convergence Tolerance", 1e-10).set("Maximum Iterations", 500);
  list->set("Assert Positive Definiteness", true).set("Estimate Condition Number", true);
  list->set("Residual Scaling", "Norm of RHS").set("Implicit Residual Scaling", "Norm of RHS");
  list->set("Verbosity", static_cast<int>(Belos::FinalSummary)).set("Output Stream", stream);
  list->set("Output Style", static_cast<int>(Belos::Brief)).set("Output Frequency", 10);
  list->set("Show Maximum Residual Norm Only", true).set("Timer Label", "Released");
  list->set("Private Matrix Copy", false).set("Block Size", 1).set("Deflation Quorum", 1);
  list->set("Adaptive Block Size", false).set("Use Single Reduction", false);
  list->set("Fold Convergence Detection Into Allreduce", false).set("Residual Norm", "TwoNorm");
  list->set("Orthogonalization", "ICGS").set("Orthogonalization Constant", -1.0);
  list->sublist("Preconditioner").set("Type", "RELAXATION");
  list->sublist("Preconditioner").sublist("Parameters").set("relaxation: type", "Jacobi");

  ParameterList& resilience = list->sublist("Resilience");
  resilience.set("Policy", "In-RAM").set("Tolerated Failures", 1).set("Failure Domain", "Rank");
  resilience.set("Continue After Failure", false).set("Spare Ranks", 0).set("Storage Ranks", 0);
  resilience.set("Row Block Size", 2).set("Period", 5).set("Mean Time Between Failures", 0.0);
  resilience.set("Check Period", 10).set("Protected State", "Full").set("Static Data", "Auto");
  ParameterList& local = resilience.sublist("Recovery Solver");
  local.set("Type", "RELAXATION").set("Maximum Iterations", 1000).sublist("Parameters");
  return list;
}

void addEveryPoolParameter(ParameterList& resilience, const std::string& directory, bool plain) {
  ParameterList& nvram = resilience.set("Policy", "Local NVRAM").sublist("NVRAM");
  nvram.set("Directory", directory).set("Medium", plain ? "File" : "PMDK").set("Mirrors", 1);
  nvram.set("Run Name", "released").set("Resume", true).set("Keep Pools", false);
  nvram.set("Snapshot Directory", directory + "-snapshots").set("Snapshot Period", 20);
  nvram.set("Snapshots Kept", 1).set("Transport", "Two-Sided").set("Consistency", "Flush");
}

// Each choice is known by the list that describes the parameters, whatever goes with it.
void checkChoices(const std::vector<std::string>& path, const std::vector<std::string>& choices) {
  for (const std::string& choice : choices) {
    const auto list = Teuchos::parameterList();
    ParameterList* sublist = list.get();
    for (std::size_t i = 0; i + 1 < path.size(); ++i) sublist = &sublist->sublist(path[i]);
    sublist->set(path.back(), choice);
    CHECK(!throws<std::exception>([&] { Solver().setParameters(list); }));
  }
}

void useChoices() {
  for (const char* name : {"Residual Scaling", "Implicit Residual Scaling"}) {
    checkChoices(
        {name},
        {"Norm of Initial Residual", "Norm of Preconditioned Initial Residual", "Norm of RHS",
         "Norm of Right-Hand Side", "None", "Norm of Full Initial Residual",
         "Norm of Full Preconditioned Initial Residual", "Norm of Full Scaled Initial Residual",
         "Norm of Full Scaled Preconditioned Initial Residual"});
  }
  checkChoices({"Resilience", "Policy"}, {"In-RAM", "Local NVRAM", "Remote NVRAM", "None"});
  checkChoices({"Resilience", "Failure Domain"}, {"Auto", "Node", "Rank"});
  checkChoices({"Resilience", "Protected State"},
               {"Auto", "Directions", "Direction and Residual", "Full"});
  checkChoices({"Resilience", "Static Data"}, {"Auto", "Replicated", "Persistent", "Callback"});
  checkChoices({"Resilience", "NVRAM", "Medium"}, {"PMDK", "File"});
  checkChoices({"Resilience", "NVRAM", "Transport"}, {"Two-Sided", "One-Sided"});
  checkChoices({"Resilience", "NVRAM", "Consistency"}, {"Flush", "Invariant"});
  using Reason = ESR::StopReason;
  std::string names;
  for (const Reason reason :
       {Reason::Converged, Reason::MaximumIterations, Reason::NotPositiveDefinite,
        Reason::NotANumber, Reason::StopRequested}) {
    names.append(ESR::nameOf(reason)).append(",");
  }
  CHECK(names == "converged,maximum iterations,not positive definite,not a number,stop requested,");
}

void checkReport(const ESR::Report& report) {
  CHECK(report.converged && report.reason == ESR::StopReason::Converged && report.period == 5);
  CHECK(report.iterations > 20 && report.iterations <= rows && report.repeatedIterations == 0);
  CHECK(report.iterationSeconds >= 0 && std::isfinite(report.generationSeconds));
  CHECK(report.achievedTolerance <= 1e-10 && report.trueRelativeResidual < 2e-10);
  CHECK(report.rows == rows && report.entries == 3 * rows - 2);
  CHECK(report.mostEntriesOnARank == 90 && report.ranksStart == 4 && report.ranksEnd == 4);
  CHECK(report.solveSeconds > 0 && !report.resumedFromIteration && report.staticBytesSaved > 0);
  CHECK(report.redundantBytes == 0 && report.persistentBytes > 0);
  CHECK(report.recoveries.empty() && report.corruptions.empty());
  CHECK(report.conditionEstimate > 35 && report.conditionEstimate < 41);
}

void useManager(const MapPointer& map, const std::string& directory, bool plain) {
  const auto list = everyParameter();
  addEveryPoolParameter(list->sublist("Resilience"), directory, plain);
  const auto problem = problemFor(tridiagonal(map), rcp(new ESR::MultiVector(map, 2)));
  Solver solver(problem, list);
  CHECK(throws<ESR::InvalidInput>([&] { solver.lastOutcome(); }));
  CHECK(solver.solve() == Belos::Converged && isExact(*problem->getLHS()));
  const ESR::Outcome& outcome = solver.lastOutcome();
  checkReport(outcome);
  CHECK(!outcome.communicatorChanged && isExact(*outcome.problem->getLHS()));
  CHECK(ESR::lastOutcome(solver).iterations == solver.getNumIters());
  CHECK(solver.achievedTol() == outcome.achievedTolerance && !solver.isLOADetected());
  CHECK(solver.getConditionEstimate() == outcome.conditionEstimate && !solver.getTimers().empty());
  CHECK(&solver.getProblem() == problem.get() && solver.description() == "Belos::ESRPCGSolMgr");
  CHECK(solver.getValidParameters()->isSublist("Resilience") && !solver.clone().is_null());
  CHECK(solver.getCurrentParameters()->get<int>("Maximum Iterations") == 500);

  const auto change = Teuchos::parameterList();
  change->set("Maximum Iterations", 3).sublist("Resilience").set("Policy", "None");
  solver.setParameters(change);
  problem->getLHS()->putScalar(0);
  solver.reset(Belos::Problem);
  CHECK(solver.solve() != Belos::Converged && solver.getNumIters() == 3);
  CHECK(solver.lastOutcome().reason == ESR::StopReason::MaximumIterations);
  change->sublist("Resilience").set("Polcy", "None");
  CHECK(throws<ESR::InvalidInput>([&] { solver.setParameters(change); }));

  ESR::registerSolver();
  const RCP<ESR::SolverManager> named =
      Belos::SolverFactory<double, ESR::MultiVector, ESR::Operator>().create("ESR PCG",
                                                                             everyParameter());
  named->setProblem(problemFor(tridiagonal(map)));
  CHECK(named->solve() == Belos::Converged && isExact(*ESR::lastOutcome(named).problem->getLHS()));
}

void useProduct(const MapPointer& map) {
  const RCP<const ESR::CrsMatrix> matrix = tridiagonal(map);
  const std::vector<int> domains{0, 1, 2, 3};
  const auto redundancy = std::make_shared<ESR::RedundancyMap>(matrix, domains, 1);
  const ESR::RedundancyMap onOwn(matrix, domains, 2, std::make_shared<MPI_Comm>(MPI_COMM_WORLD));
  CHECK(redundancy->matrix() == matrix && onOwn.comm() == MPI_COMM_WORLD);
  const ESR::Routes& halo = redundancy->halo();
  const std::vector<ESR::LocalOrdinal>& columns = redundancy->haloColumns();
  CHECK(ESR::countRows(halo.receives) == columns.size());
  const ESR::Route& route = halo.sends.at(0);
  const ESR::RowRun run = route.runs.at(0);
  CHECK(std::abs(route.rank - worldRank()) == 1 && ESR::countRows(route.runs) == 1);
  CHECK(run.count == 1 && run.end() == run.first + 1);
  CHECK(ESR::countRows(redundancy->extra().sends) + ESR::countRows(halo.sends) == rows / 4);

  ESR::AugmentedSpMV spmv(redundancy);
  const auto x = exact(map, 2);
  ESR::MultiVector y(map, 2);
  spmv.apply(*x, y);
  CHECK(distance(y, *product(*matrix, *x)) < 1e-11);
  ESR::Buffer<ESR::Scalar> copies;
  spmv.apply(*x, y, copies);
  const std::vector<ESR::GlobalOrdinal> held = redundancy->heldRows();
  CHECK(!held.empty() && copies.size() == 2 * held.size());
  for (std::size_t i = 0; i < held.size(); ++i) CHECK(copies.at(2 * i + 1) == exactAt(held[i], 1));
}

#ifdef WITH_STRATIMIKOS
void useStratimikos(const MapPointer& map) {
  CHECK(!ESR::thyraFactory()->create().is_null());
  CHECK(!ESR::thyraFactory(RCP<ESR::Context>()).is_null());
  Stratimikos::DefaultLinearSolverBuilder withContext;
  ESR::registerSolver(withContext, RCP<ESR::Context>());
  Stratimikos::DefaultLinearSolverBuilder builder;
  ESR::registerSolver(builder);
  const auto list = Teuchos::parameterList();
  list->set("Linear Solver Type", "ESR PCG").set("Preconditioner Type", "None");
  list->sublist("Linear Solver Types").sublist("ESR PCG").set("Convergence Tolerance", 1e-10);
  builder.setParameterList(list);
  const auto problem = problemFor(tridiagonal(map));
  const auto solver = Thyra::linearOpWithSolve(*Thyra::createLinearSolveStrategy(builder),
                                               Thyra::createConstLinearOp(problem->getOperator()));
  const auto status =
      solver->solve(Thyra::NOTRANS, *Thyra::createConstMultiVector(problem->getRHS()),
                    Thyra::createMultiVector(problem->getLHS()).ptr());
  CHECK(status.solveStatus == Thyra::SOLVE_STATUS_CONVERGED && isExact(*problem->getLHS()));
  CHECK(ESR::lastOutcome(solver).converged && ESR::lastOutcome(*solver).rows == rows);
}
#endif

enum class Phase : short { Early, Late };

// One of each kind of variable that a Context keeps, and a solver.
struct Application {
  explicit Application(const ParameterList& resilience)
      : context(rcp(new ESR::Context(MPI_COMM_WORLD, resilience))) {
    context->keep("x", x);
    context->keep("vector", vector);
    context->keep("vectors", vectors);
    context->keep("nothing", nothing);
    context->keep("matrix", matrix);
    context->keep("step", step);
    context->keep("time", time);
    context->keep("phase", phase);
    context->keep("history", history);
    const auto list = Teuchos::parameterList();
    list->set("Convergence Tolerance", 1e-10).sublist("Resilience").set("Period", 4);
    solver.setParameters(list);
    solver.setContext(context);
    solver.addObserver(observer);
  }

  void start() {
    const MapPointer map = evenMap(context->comm());
    x = rcp(new ESR::MultiVector(map, 1));
    vector = exact(map, 1)->getVectorNonConst(0);
    vectors = exact(map, 3);
    matrix = tridiagonal(map);
    step = 7;
    time = 0.125;
    phase = Phase::Late;
    history = {1.5F, -2.5F};
  }

  void checkKept() const {
    CHECK(step == 7 && time == 0.125 && phase == Phase::Late && nothing.is_null());
    CHECK(history == std::vector<float>{1.5F, -2.5F} && vectors->getNumVectors() == 3);
    CHECK(isExact(*vector, 0) && isExact(*vectors, 0));
    CHECK(vectors->getMap()->getComm()->getSize() == context->comm()->getSize());
    const auto expected = product(*tridiagonal(vectors->getMap()), *vectors);
    CHECK(distance(*product(*matrix, *vectors), *expected) < 1e-11);
  }

  Belos::ReturnType solve() {
    solver.setProblem(problemFor(matrix, x));
    return solver.solve();
  }

  RCP<ESR::Context> context;
  Solver solver;
  std::shared_ptr<AtIteration> observer = std::make_shared<AtIteration>();
  RCP<ESR::MultiVector> x, vectors, nothing;
  RCP<Vector> vector;
  RCP<ESR::CrsMatrix> matrix;
  int step = 0;
  double time = 0;
  Phase phase = Phase::Early;
  std::vector<float> history;
};

void useContext() {
  CHECK(ESR::Context(MPI_COMM_WORLD).job().size() == 4);
  Application application(ParameterList().set("Spare Ranks", 1));
  ESR::Context& context = *application.context;
  CHECK(context.comm().is_null() == (worldRank() == 3));
  const bool worked = context.run([&] {
    CHECK(!context.restore() && !context.joinedSolve() && !context.stopRequested());
    CHECK(context.changed());
    CHECK(!context.changed());
    application.start();
    context.commit();
    application.step = 8;
    application.vectors->putScalar(0);
    CHECK(context.restore() && context.changed());
    application.checkKept();
    application.observer->action = [&] { context.requestStop(); };
    CHECK(application.solve() != Belos::Converged && context.stopRequested());
    CHECK(application.solver.lastOutcome().reason == ESR::StopReason::StopRequested);
  });
  CHECK(worked == (worldRank() < 3));
}

ParameterList inPools(const std::string& directory, bool plain) {
  ParameterList resilience;
  ParameterList& nvram = resilience.set("Policy", "Local NVRAM").sublist("NVRAM");
  nvram.set("Directory", directory).set("Medium", plain ? "File" : "PMDK").set("Mirrors", 1);
  return resilience;
}

// Returns the map of the ranks that are left.
MapPointer checkRecovery(const ESR::Outcome& outcome, int victim) {
  CHECK(outcome.converged && outcome.communicatorChanged && isExact(*outcome.problem->getLHS()));
  CHECK(outcome.ranksEnd == outcome.ranksStart - 1 && outcome.recoveries.size() == 1);
  const ESR::Recovery& recovery = outcome.recoveries.at(0);
  CHECK(recovery.failedRanks == std::vector<int>{victim} && recovery.seconds > 0);
  CHECK(recovery.method == ESR::RecoveryMethod::Exact && recovery.resumedAt <= recovery.iteration);
  return evenMap(outcome.problem->getLHS()->getMap()->getComm());
}

MapPointer survive(const RCP<ESR::LinearProblem>& problem, const ParameterList& resilience,
                   const ESR::Callbacks& callbacks, int victim) {
  const auto list = Teuchos::parameterList();
  list->set("Convergence Tolerance", 1e-10).set("Resilience", resilience);
  Solver solver(problem, list);
  solver.setCallbacks(callbacks);
  const auto observer = std::make_shared<AtIteration>();
  observer->action = killOf(victim);
  solver.addObserver(observer);
  try {
    CHECK(solver.solve() == Belos::Converged && resilience.isParameter("Continue After Failure"));
  } catch (const ESR::CommunicatorChanged& changed) {
    CHECK(!resilience.isParameter("Continue After Failure"));
    return checkRecovery(ESR::CommunicatorChanged("again", changed.outcome()).outcome(), victim);
  }
  return checkRecovery(solver.lastOutcome(), victim);
}

}  // namespace

void startTpetra() {
  int count = 0;
  char* none = nullptr;
  char** arguments = &none;
  Tpetra::initialize(&count, &arguments);
}

void stopTpetra() {
  Tpetra::finalize();
}

void useSolver(const std::string& directory, bool plain) {
  const MapPointer map = evenMap(Tpetra::getDefaultComm());
  useChoices();
  useManager(map, directory, plain);
  useProduct(map);
#ifdef WITH_STRATIMIKOS
  useStratimikos(map);
#endif
  useContext();
}

void surviveWithSolver() {
  ParameterList resilience;
  resilience.set("Period", 4);
  MapPointer map = evenMap(Tpetra::getDefaultComm());
  map = survive(problemFor(tridiagonal(map)), resilience, {}, 4);

  int calls = 0;
  ESR::Callbacks callbacks;
  callbacks.matrixFree = [&](const MapPointer& next) {
    ++calls;
    const ESR::MatrixFreeSystem system{rcp(new MatrixFree(tridiagonal(next)))};
    CHECK(!system.op.is_null() && system.preconditioner.is_null());
    return system;
  };
  resilience.set("Continue After Failure", true);
  map = survive(problemFor(rcp(new MatrixFree(tridiagonal(map)))), resilience, callbacks, 3);
  CHECK(std::exchange(calls, 0) > 0);

  callbacks = {};
  callbacks.system = [&](const MapPointer& next) {
    calls |= 1;
    ESR::LinearSystem system;
    system.matrix = tridiagonal(next);
    system.rhs = product(*system.matrix, *exact(next, 1));
    return system;
  };
  callbacks.preconditioner = [&](const RCP<const ESR::CrsMatrix>& matrix) {
    calls |= 2;
    return RCP<const ESR::Operator>(new MatrixFree(tridiagonal(matrix->getRowMap(), 0.5, 0)));
  };
  const auto problem = problemFor(tridiagonal(map));
  problem->setLeftPrec(rcp(new MatrixFree(tridiagonal(map, 0.5, 0))));
  problem->setProblem();
  survive(problem, resilience.set("Static Data", "Callback"), callbacks, 0);
  CHECK(calls == 3);
}

void surviveWithContext() {
  Application application(ParameterList().set("Spare Ranks", 1));
  ESR::Context& context = *application.context;
  application.observer->action = killOf(2);
  CHECK(context.run([&] {
    if (!context.restore()) application.start();
    const bool joined = context.joinedSolve();
    CHECK(joined == (worldRank() == 4));
    if (!joined) CHECK(application.solve() == Belos::Converged);
    CHECK(context.comm()->getSize() == 4 && context.changed() && isExact(*application.x));
    application.checkKept();
  }));
}

// All ranks die in the solve, which leaves its pools beside the commit that it began with.
void writeContext(const std::string& directory, bool plain) {
  Application application(inPools(directory, plain));
  application.observer->action = killOf(worldRank());
  application.context->run([&] {
    if (!application.context->restore()) application.start();
    application.solve();
  });
}

void readContext(const std::string& directory, bool plain) {
  Application application(inPools(directory, plain));
  application.context->run([&] {
    if (!application.context->restore()) throw ESR::Error("the commit was not found");
    application.checkKept();
    CHECK(application.solve() == Belos::Converged && isExact(*application.x));
    const std::optional<int> resumed = application.solver.lastOutcome().resumedFromIteration;
    if (worldRank() == 0) std::cout << "resumed from " << resumed.value_or(-1) << '\n';
  });
}
