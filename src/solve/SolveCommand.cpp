#include "SolveCommand.hpp"

#include <BelosESRPCGSolMgr.hpp>
#include <csignal>
#include <thread>

#include "Delivery.hpp"
#include "Events.hpp"
#include "ExitStatus.hpp"
#include "Files.hpp"
#include "History.hpp"
#include "Kill.hpp"
#include "Methods.hpp"
#include "Parameters.hpp"
#include "Peers.hpp"
#include "Problem.hpp"
#include "ProgressLine.hpp"
#include "Reports.hpp"
#include "belos/Parameters.hpp"
#include "comm/Collectives.hpp"
#include "comm/Evidence.hpp"
#include "comm/Roster.hpp"
#include "comm/Ulfm.hpp"
#include "comm/Warning.hpp"
#include "io/Galeri.hpp"
#include "io/OutputFile.hpp"
#include "io/Solution.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

using OwnContext = BasicContext<Scalar>;

// While this lives, a batch system's SIGTERM has the solve save its work and end.
class StopOnSignal {
 public:
  explicit StopOnSignal(OwnContext& context) {
    target = &context;
    for (const int signal : {SIGTERM, SIGUSR1}) {
      std::signal(signal, [](int /*signal*/) {
        if (OwnContext* context = target) context->requestStop();
      });
    }
    Evidence::record(Evidence::Kind::Stoppable);
  }
  ~StopOnSignal() { target = nullptr; }
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;

 private:
  static inline std::atomic<OwnContext*> target{nullptr};
};

// A breakdown is in the outcome, from where it is reported.
void reportingBreakdowns(const std::function<void()>& solve) {
  try {
    solve();
  } catch (const Belos::BelosError&) {  // NOLINT(bugprone-empty-catch)
  }
}

// Trilinos wraps such an error in others, and between ranks only its text travels.
bool isOutOfMemory(const std::exception& error) {
  const std::string_view text = error.what();
  for (const char* sign : {"bad_alloc", "ailed to allocate", "Cannot allocate memory"}) {
    if (text.find(sign) != std::string_view::npos) return true;
  }
  return false;
}

std::string messageFor(const std::exception& error) {
  if (isOutOfMemory(error)) {
    return "esr: out of memory. Use more nodes or a smaller system, or raise the limit of a rank "
           "(ulimit -v)\n";
  }
  std::string text = causeOf(error);
  const std::string prefix = "ESR: ";
  for (std::size_t at = 0; (at = text.find(prefix)) != std::string::npos;) {
    text.erase(at, prefix.size());
  }
  return "esr: " + text + "\n";
}

// For an error that the other ranks cannot be told of. Where all have it, rank 0 is left to say so.
[[noreturn]] void abortJob(const std::exception& error) {
  if (rankIn(MPI_COMM_WORLD) != 0) std::this_thread::sleep_for(std::chrono::seconds(3));
  std::cerr << messageFor(error);
  std::exit(ExitStatus::unrecoverable);
}

class SolveCommand {
 public:
  explicit SolveCommand(const SolveOptions& options)
      : options_(options), delivery_(options.solutionFile) {}

  // Returns nothing on a spare that was never drafted.
  std::optional<int> run() {
    try {
      prepare();
      std::optional<StopOnSignal> stopOnSignal;
      if (usesPools(settings_.policy) && options_.solver == "esr") stopOnSignal.emplace(*context_);
      running_ = true;
      if (!context_->run([&] { work(); })) return std::nullopt;
      return status_;
    } catch (const InvalidInput& error) {
      return complain(error,
                      isOutOfMemory(error) ? ExitStatus::unrecoverable : ExitStatus::badInput);
    } catch (const Error& error) {
      return complain(error, ExitStatus::unrecoverable);
    } catch (const ProcessFailure&) {
      throw;
    } catch (const std::exception& error) {
      // Job::run() throws on all ranks.
      if (sizeOf(MPI_COMM_WORLD) > 1 && !running_) abortJob(error);
      return complain(error, ExitStatus::unrecoverable);
    }
  }

 private:
  // A file may differ between the nodes. An agreement, unlike a reduction, leaves a rank's death
  // for the Context to find.
  void readOptions() {
    std::string error;
    try {
      if (options_.matrixFile.empty() && options_.galeri.name.empty())
        throw InvalidInput(
            "name a system with --matrix=FILE or --galeri=NAME; see esr solve --help");
      checkInputs(options_, sizeOf(MPI_COMM_WORLD));
      list_ = parametersFor(options_);
    } catch (const InvalidInput& mine) {
      error = mine.what();
    }
    const Evidence::Gathering gathering;
    const ErrorHandlerScope returning(borrowComm(MPI_COMM_WORLD), MPI_ERRORS_RETURN);
    if (!Ulfm::agree(MPI_COMM_WORLD, error.empty()).allSaidYes)
      throw InvalidInput(firstMessage(MPI_COMM_WORLD, error));
    settings_ = readParameters(list_, solverName()).settings;
    for (const std::string& warning : idleOptions(options_, list_)) warnOnce(isLeader(), warning);
  }

  void prepare() {
    readOptions();
    const auto killer = makeKiller(options_.kills, rankIn(MPI_COMM_WORLD), sizeOf(MPI_COMM_WORLD));
    observers_->add(makeEventLog(options_.eventFile));
    observers_->add(makeProgressLine());
    observers_->add(killer);
    observers_->add(steps_);
    if (!options_.plotFile.empty()) observers_->add(history_);

    context_ = Teuchos::rcp(new OwnContext(MPI_COMM_WORLD, list_.sublist("Resilience")));
    context_->job().setObserver(observers_.get());
    solver_->setParameters(Teuchos::rcpFromRef(list_));
    solver_->setContext(context_);
    solver_->addObserver(observers_);
    Callbacks callbacks;
    callbacks.system = [this](const Teuchos::RCP<const Map>& map) {
      return reloadSystem(options_, map, comm());
    };
    solver_->setCallbacks(callbacks);
  }

  void work() {
    bool joined = true;
    reportingBreakdowns([&] { joined = context_->joinedSolve(); });
    if (joined) {
      solveBegun_ = true;
      outcome_ = solver_->lastOutcome();
      delivery_.accept(results());
    } else if (!onAnyRank(comm(), solveBegun_)) {
      solveAndMeasure(loadProblem());
      delivery_.accept(results());
    }
    const bool solved = delivery_.hasBegun(context_->job());
    if (solved) status_ = delivery_.finish(context_->job());
    if (status_) return;
    throw UnrecoverableFailure(listRanks(context_->job().lost()) + " died " +
                               (options_.solver != "esr" && !solved
                                    ? "and only --solver=esr can recover"
                                    : "after the solve, before the results were written"));
  }

  Teuchos::RCP<LinearProblem> loadProblem() {
    // On all working ranks, as any may be the one that is left to write.
    failTogether(comm(), [&] { checkOutputs(options_); });
    const LinearSystem system =
        loadSystem(options_, settings_.rowBlockSize, context_->comm(), context_->job());
    failTogether(comm(), [&] {
      if (!isLeader()) return;
      removeDrafts(options_.solutionFile);  // They may have the room that it needs.
      checkWritable(options_.solutionFile, bytesOfSolution(*system.rhs));
    });
    if (usesPools(settings_.policy) &&
        !list_.sublist("Resilience").sublist("NVRAM").isParameter("Run Name")) {
      // So that one method's pools are refused by another, and not replaced.
      const std::string prefix =
          options_.method == SolveOptions().method ? "" : options_.method + ", ";
      const auto name = Teuchos::parameterList();
      name->sublist("Resilience")
          .sublist("NVRAM")
          .set("Run Name", prefix + broadcast(comm(), 0, nameAfter(system, comm())));
      solver_->setParameters(name);
    }
    if constexpr (isDouble) giveMueLuRigidBodyModes(system.rhs->getMap());
    const auto x = Teuchos::rcp(new MultiVector(system.rhs->getMap(), system.rhs->getNumVectors()));
    auto problem = Teuchos::rcp(new LinearProblem(system.matrix, x, system.rhs));
    problem->setProblem();
    context_->job().confirm();
    return problem;
  }

  void giveMueLuRigidBodyModes(const Teuchos::RCP<const Map>& map) {
    if (options_.galeri.name.empty() || options_.galeri.unknownsPerPoint() == 1 ||
        !readParameters(list_, solverName()).preconditioner.isMueLu())
      return;
    const auto modes = Teuchos::parameterList();
    replaceGeometry(*modes, {Teuchos::null, rigidBodyModes(options_.galeri, map)});
    solver_->setParameters(modes);
    list_.setParameters(*modes);
  }

  void solveAndMeasure(const Teuchos::RCP<LinearProblem>& problem) {
    std::optional<HeapWatch> heap;
    if (options_.measureHeap) heap.emplace();
    solve(problem);
    for (int solves = 1; solves < options_.solves && !outcome_->communicatorChanged; ++solves) {
      const double secondsSoFar = outcome_->solveSeconds;
      strengthenDiagonal(*problem);
      solve(problem);
      outcome_->solveSeconds += secondsSoFar;
    }
    if (heap) peakHeap_ = sumOverRanks(comm(), heap->peak());
  }

  void solve(const Teuchos::RCP<LinearProblem>& problem) {
    if (options_.solver != "esr") {
      solveBegun_ = true;
      outcome_ = solveWithPeer(options_, context_->job(), problem, list_, *observers_);
      return;
    }
    solver_->setProblem(problem);
    reportingBreakdowns([&] { solver_->solve(); });
    solveBegun_ = true;
    outcome_ = solver_->lastOutcome();
  }

  // Does not communicate.
  Results results() const {
    const Outcome& outcome = *outcome_;
    Results results;
    results.status = outcome.converged ? ExitStatus::success : ExitStatus::notConverged;
    if (outcome.reason == StopReason::StopRequested) {
      results.status = outcome.savedIteration ? ExitStatus::stopped : ExitStatus::unrecoverable;
    } else {
      results.x = outcome.problem->getLHS();
    }
    results.reports = {{options_.plotFile, [this](std::ostream& file) { history_->draw(file); }},
                       {options_.reportFile, [this](std::ostream& file) {
                          writeJson(file, options_.method, *outcome_, *steps_, peakHeap_);
                        }}};
    std::vector<int> lostEarlier = context_->job().lost();
    for (const Recovery& recovery : outcome.recoveries) {
      lostEarlier.resize(lostEarlier.size() - recovery.failedRanks.size());
    }
    results.printSummary = [this, lostEarlier] {
      writeSummary(std::cout, options_.method, *outcome_, settings_.stopping.tolerance,
                   lostEarlier);
    };
    return results;
  }

  int complain(const std::exception& error, int status) const {
    if (isLeader()) std::cerr << messageFor(error);
    // mpirun kills the job when the first rank fails, so none may exit before the message is out.
    if (context_.is_null()) {
      const Evidence::Gathering gathering;
      const ErrorHandlerScope returning(borrowComm(MPI_COMM_WORLD), MPI_ERRORS_RETURN);
      Ulfm::agree(MPI_COMM_WORLD, true);
    } else if (context_->job().rank() >= 0) {
      Ulfm::agree(comm(), true);
    }
    return status;
  }

  const std::string& solverName() const { return methodOption(options_.method).solver; }
  MPI_Comm comm() const { return context_->job().libraryComm(); }
  bool isLeader() const {
    return (context_.is_null() ? rankIn(MPI_COMM_WORLD) : context_->job().rank()) == 0;
  }

  const SolveOptions& options_;
  Teuchos::ParameterList list_;
  Settings settings_;
  std::shared_ptr<ObserverList> observers_ = std::make_shared<ObserverList>();
  Teuchos::RCP<OwnContext> context_;
  Teuchos::RCP<SolverBase> solver_ = makeSolver<Scalar>(solverName());
  bool running_ = false;
  bool solveBegun_ = false;  // beyond the point where it could be begun again
  std::optional<Outcome> outcome_;
  std::shared_ptr<StepClock> steps_ = std::make_shared<StepClock>();
  std::shared_ptr<History> history_ = std::make_shared<History>();
  std::optional<long long> peakHeap_;
  Delivery delivery_;
  std::optional<int> status_;
};

}  // namespace

std::optional<int> runSolveCommand(const SolveOptions& options) {
  return SolveCommand(options).run();
}

}  // namespace ESR::ESR_INSTANCE
