// differential FIRST_SEED DRAWS DIRECTORY
//
// Solves each drawn problem with stock Belos and with ESR, undisturbed and then through a kill or a
// resume, and judges them by the error in x. An even seed kills a rank, so launch two more ranks
// than there are of those.
#include <BelosCGIteration.hpp>
#include <BelosMinresIteration.hpp>
#include <BelosStatusTest.hpp>
#include <Tpetra_Core.hpp>
#include <csignal>

#include "DrawnProblem.hpp"

namespace ESR::Test {
namespace {

using Preconditioning = DrawnProblem::Preconditioning;

// One run may end an iteration before another, and an iteration may gain more than a digit.
constexpr double slack = 30;
constexpr double errorOfDirectSolve = 1e-12;
constexpr int mostIterations = 2000;

struct Result {
  std::string end;
  int iterations = 0;
  double error = 0;
  bool lostAccuracy = false;
};

std::ostream& operator<<(std::ostream& out, const Result& result) {
  return out << result.end << " after " << result.iterations << " with error " << result.error;
}

std::string endOf(SolverManager& solver) try {
  return solver.solve() == Belos::Converged ? "converged" : "unconverged";
} catch (const Belos::CGIterateFailure&) {
  return "not positive definite";
} catch (const Belos::MinresIterateFailure&) {
  return "not positive definite";
} catch (const Belos::StatusTestError&) {
  return "unconverged";  // as from Trilinos 16 on
} catch (const std::exception& error) {
  if (typeid(error) != typeid(std::exception)) throw;
  return "not positive definite";  // Stock MINRES slices what it throws.
}

struct KillAt final : Observer {
  explicit KillAt(int at) : iteration(at) {}
  void iterated(const Progress& progress) override {
    if (progress.iteration == iteration) std::raise(SIGKILL);
  }
  int iteration;
};

class Trial {
 public:
  Trial(int seed, Comm& comm, const std::string& directory)
      : comm_(comm),
        directory_(directory + "/" + std::to_string(seed)),
        kills_(seed % 2 == 0),
        pipelined_(seed / 2 % 3 == 0),
        chance_(seed),
        system_(twinFor(seed), chance_),
        problem_(system_, chance_, kills_) {
    const Twin twin = system_.twin;
    std::string scaling =
        chance_.among({"Norm of Initial Residual", "Norm of Preconditioned Initial Residual",
                       "Norm of Preconditioned Initial Residual", "Norm of RHS", "None"});
    const double tolerance = chance_.among({1e-6, 1e-8, 1e-8, 1e-11});
    // CG diverges on a singular system that it is to solve beyond the rounding.
    if (system_.singular && (!system_.isEvenlyScaled() || tolerance < 1e-8))
      scaling = "Norm of Initial Residual";
    list_.set("Convergence Tolerance", tolerance).set("Maximum Iterations", mostIterations);
    const bool bothNames = chance_.oneIn(4) && twin == Twin::Cg;
    if (twin == Twin::Minres || twin == Twin::FixedPoint) {
      scaling = "Norm of Initial Residual";  // Their twins have no other.
    } else {
      list_.set("Implicit Residual Scaling", bothNames ? std::string("None") : scaling);
    }
    if (bothNames) list_.set("Residual Scaling", scaling);
    if (isGmres(twin)) {
      list_.set("Num Blocks", chance_.among({7, 30, 60})).set("Maximum Restarts", mostIterations);
      list_.set("Flexible Gmres", twin == Twin::FlexibleGmres);
      log_ << "restart " << list_.get<int>("Num Blocks")
           << (twin == Twin::Gmres ? ", " : ", flexible, ");
    }
    // Stock Belos underflows or overflows at these sizes, so it solves without the factor.
    if (scaling != "None") factor_ = chance_.among({1.0, 1.0, 1.0, 0x1p-600, 0x1p600});
    log_ << solverNameOf(twin) << ", " << problem_.describe() << ", " << scaling << " " << tolerance
         << ", factor " << factor_;
  }

  // Empty if all is right.
  std::string run() {
    stock_ = solveWithStock(mostIterations);
    log_ << "\n  stock: " << stock_;
    expect(stock_.end != "unconverged" || system_.twin != Twin::Cg,
           "the draw is too hard for stock Belos");
    undisturbed_ = solveWith(*ours(ourList()), "undisturbed");
    expectAsAccurate(undisturbed_, undisturbed_.iterations);
    if (undisturbed_.iterations > 0 && undisturbed_.end == "converged") kills_ ? kill() : resume();
    return right_ ? "" : log_.str();
  }

  const char* kind = "undisturbed";

 private:
  Teuchos::RCP<SolverBase> ours(const Teuchos::RCP<Teuchos::ParameterList>& list) const {
    const auto solver = makeSolver(solverNameOf(system_.twin));
    solver->setProblem(problem_.build(comm_, false, factor_));
    solver->setParameters(list);
    return solver;
  }

  void expect(bool holds, const char* what) {
    if (!holds) log_ << "\n  WRONG: " << what;
    right_ = right_ && holds;
  }

  Result solveWithStock(int iterations) const {
    const auto problem = problem_.build(comm_, true, 1);
    const auto list = Teuchos::parameterList(list_);
    list->set("Maximum Iterations", iterations);
    list->set("Output Stream", Teuchos::RCP<std::ostream>(new std::ostringstream));
    const auto solver = makeStock(system_.twin, problem, list);
    const std::string end = endOf(*solver);
    return {end, solver->getNumIters(), problem_.errorOf(*problem->getLHS(), 1)};
  }

  bool stockStagnatesAt(const MultiVector& x) const {
    const auto problem = problem_.build(comm_, true, 1);
    problem->getLHS()->update(1 / factor_, x, 0);
    problem->setProblem();
    const auto list = Teuchos::parameterList(list_);
    list->set("Implicit Residual Scaling", "Norm of Preconditioned Initial Residual");
    list->set("Maximum Iterations", 3 * list->get<int>("Num Blocks"));
    const auto solver = makeStock(system_.twin, problem, list);
    return endOf(*solver) == "unconverged" && solver->achievedTol() > 0.99;
  }

  Teuchos::RCP<Teuchos::ParameterList> ourList() const {
    auto list = Teuchos::parameterList(list_);
    if (problem_.preconditioning == Preconditioning::ListedJacobi)
      list->sublist("Preconditioner").set("Type", "RELAXATION");
    if (system_.twin == Twin::Cg) list->set("Pipelined", pipelined_);
    list->sublist("Resilience").set("Continue After Failure", true);
    return list;
  }

  Result solveWith(SolverBase& solver, const char* name) {
    const std::string end = endOf(solver);
    const Outcome& outcome = solver.lastOutcome();
    comm_ = outcome.problem->getLHS()->getMap()->getComm();
    Result result{end, outcome.iterations, problem_.errorOf(*outcome.problem->getLHS(), factor_),
                  solver.isLOADetected()};
    log_ << "\n  " << name << ": " << result << " (" << nameOf(outcome.reason) << ")";
    return result;
  }

  // Where one row decides the norm, rounding decides whether a dip in it ends the solve. So a solve
  // that ends sooner is compared with stock Belos after `worth` iterations.
  void expectAsAccurate(const Result& result, int worth) {
    // At the limit of b − A x, rounding decides which of two solves meets the tolerance. Then x
    // alone counts.
    const bool atTheLimit =
        result.lostAccuracy || (stock_.end == "unconverged" && result.end == "converged");
    expect(result.end == stock_.end || atTheLimit, "it ends otherwise than stock Belos");
    if (result.end != "converged" && !atTheLimit) return;
    if (result.error <= slack * std::max(stock_.error, errorOfDirectSolve)) return;
    const Result cut = solveWithStock(worth);
    log_ << "\n  stock, cut short: " << cut;
    const bool erratic = !system_.isEvenlyScaled() || system_.twin == Twin::BiCGStab;
    // GMRES can gain more than the slack in its last iteration, which a restart before that
    // forgoes.
    const bool lacksOnlyTheLast = worth + 1 == stock_.iterations && result.error <= cut.error;
    expect(lacksOnlyTheLast || (erratic && result.error <= slack * cut.error),
           "the error is larger");
  }

  void expectSameRecurrence(const Result& result) {
    // Stock Belos restarts the other columns whenever one has converged, so its recurrence differs.
    // The other methods' counts follow the rounding too closely to be compared across libraries.
    const int expected =
        (system_.width() == 1 && system_.twin == Twin::Cg ? stock_ : undisturbed_).iterations;
    expect(std::abs(result.iterations - expected) <=
               2 + expected / (system_.twin == Twin::Cg ? 10 : 2),
           "it takes other iterations than an undisturbed solve");
  }

  void expectAsAccurateAfter(const Result& result, int resumedAt, bool exact) {
    if (exact) expectSameRecurrence(result);
    // A restart leaves two runs of CG, and the longer alone has come this far.
    expectAsAccurate(
        result, exact ? result.iterations : std::max(resumedAt, result.iterations - resumedAt));
  }

  void kill() {
    kind = "killed";
    const auto list = ourList();
    Teuchos::ParameterList& resilience = list->sublist("Resilience");
    resilience.set("Period", chance_.among({1, 2, 5}))
        .set("Check Period", chance_.among({0, 0, 4}));
    if (problem_.usesEntries()) {
      const char* state = chance_.among({"Auto", "Auto", "Direction and Residual", "Full"});
      if (system_.twin == Twin::Cg) resilience.set("Protected State", state);
      resilience.set("Static Data", chance_.among({"Replicated", "Replicated", "Callback"}));
    }
    const auto made = ours(list);
    SolverBase& solver = *made;
    solver.setCallbacks(problem_.callbacks(factor_));
    const auto killer = std::make_shared<KillAt>(1 + chance_.below(undisturbed_.iterations));
    const int ranks = comm_->getSize();
    if (chance_.below(ranks) == comm_->getRank()) solver.addObserver(killer);
    log_ << "\n";
    resilience.print(log_, 4, false, false);
    const Result result = solveWith(solver, "killed");

    const Outcome& outcome = solver.lastOutcome();
    expect(outcome.ranksEnd == ranks - 1 && outcome.recoveries.size() == 1, "other survivors");
    expect(outcome.corruptions.empty(), "a false alarm");
    if (outcome.recoveries.empty()) return;
    const Recovery& recovery = outcome.recoveries.front();
    log_ << ", " << nameOf(recovery.method) << " from " << recovery.resumedAt;
    const bool exact = recovery.method == RecoveryMethod::Exact;
    expect(exact || (problem_.preconditioning == Preconditioning::Ilu &&
                     recovery.method == RecoveryMethod::Restart),
           "a needless restart");
    expectAsAccurateAfter(result, recovery.resumedAt,
                          exact && problem_.preconditioning != Preconditioning::Ilu);
  }

  // From the pools of a solve that was cut short, and now and then of one with another load.
  void resume() {
    if (problem_.rows == DrawnProblem::Rows::Replicated) return;
    const auto list = ourList();
    Teuchos::ParameterList& resilience = list->sublist("Resilience");
    resilience.set("Policy", "Local NVRAM").set("Period", chance_.among({1, 3}));
    resilience.sublist("NVRAM").set("Directory", directory_).set("Medium", "File");
    resilience.sublist("NVRAM").set("Keep Pools", true);
    list->set("Maximum Iterations", 1 + chance_.below(undisturbed_.iterations));
    ours(list)->solve();

    const bool otherLoad = chance_.oneIn(3);
    kind = otherLoad ? "given another load" : "resumed";
    if (otherLoad) system_.changeOneLoad(chance_);
    problem_.shuffle += 1;
    stock_ = solveWithStock(mostIterations);
    log_ << "\n  stock, for what is " << kind << ": " << stock_;
    if (otherLoad) undisturbed_ = solveWith(*ours(ourList()), "undisturbed");
    list->set("Maximum Iterations", mostIterations);
    resilience.sublist("NVRAM").set("Keep Pools", false);
    const auto solver = ours(list);
    const Result result = solveWith(*solver, kind);
    const std::optional<int> from = solver->lastOutcome().resumedFromIteration;
    log_ << ", from " << from.value_or(-1);
    expect(from.has_value() != otherLoad, otherLoad ? "it resumed" : "it started afresh");
    // A resume moves the restarts of GMRES, and may so lead it to an x from which no cycle gains.
    if (from && solver->lastOutcome().reason == StopReason::Stagnation)
      return expect(stockStagnatesAt(*solver->getProblem().getLHS()), "a false stagnation");
    expectAsAccurateAfter(
        result, from.value_or(0),
        problem_.preconditioning != Preconditioning::Ilu && !isGmres(system_.twin));
  }

  Comm& comm_;
  std::string directory_;
  bool kills_;
  bool pipelined_;
  Chance chance_;
  DrawnSystem system_;
  DrawnProblem problem_;
  Teuchos::ParameterList list_;
  double factor_ = 1;
  Result stock_;
  Result undisturbed_;
  std::ostringstream log_;
  bool right_ = true;
};

}  // namespace
}  // namespace ESR::Test

int main(int argc, char** argv) try {
  const Tpetra::ScopeGuard scope(&argc, &argv);
  if (argc != 4) throw std::invalid_argument("usage: differential FIRST_SEED DRAWS DIRECTORY");
  ESR::Test::Comm comm = Tpetra::getDefaultComm();
  const int first = std::stoi(argv[1]);
  for (int seed = first; seed < first + std::stoi(argv[2]); ++seed) {
    ESR::Test::Trial trial(seed, comm, argv[3]);
    const std::string fault = trial.run();
    if (comm->getRank() != 0) continue;
    std::cout << "draw " << seed << (fault.empty() ? " right: " : " wrong: ")
              << solverNameOf(ESR::Test::twinFor(seed)) << ", " << trial.kind << '\n'
              << fault << '\n'
              << std::flush;
  }
  comm->barrier();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
