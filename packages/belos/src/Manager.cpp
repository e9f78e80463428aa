#include "Manager.hpp"

#include <BelosCGIteration.hpp>
#include <Teuchos_TimeMonitor.hpp>
#include <chrono>

#include "BelosOutput.hpp"
#include "cg/src/Depots.hpp"
#include "cg/src/Solve.hpp"
#include "comm/src/Collectives.hpp"
#include "comm/src/Roster.hpp"
#include "tpetra/src/Views.hpp"

namespace ESR::Details {
namespace {

// A rank's first rows are those that it began with, however many it has adopted since.
void copyOwnRows(const MultiVector& solution, MultiVector& x) {
  const OwnedColumns rows(solution.getLocalLength(), static_cast<int>(x.getNumVectors()));
  copyIn(solution, *rows);
  copyOut(*rows, x);
}

std::vector<int> failedRanksOf(const Report& report) {
  std::vector<int> ranks;
  for (const Recovery& recovery : report.recoveries) {
    ranks.insert(ranks.end(), recovery.failedRanks.begin(), recovery.failedRanks.end());
  }
  return ranks;
}

bool setsRanksAside(const Job& job) {
  return job.sparesAtLaunch() + job.serversAtLaunch() > 0;
}

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace

void Manager::setParameters(const Teuchos::ParameterList& changes) {
  Teuchos::ParameterList given = given_;
  // The two names set one thing, so the later call wins whichever it uses.
  if (changes.isParameter("Residual Scaling")) given.remove("Implicit Residual Scaling", false);
  given.setParameters(changes);

  Teuchos::ParameterList all;
  if (!context_.is_null()) all.sublist("Resilience").setParameters(context_->resilience_);
  parameters_ = readParameters(all.setParameters(given));
  given_ = given;
}

Teuchos::RCP<const Teuchos::ParameterList> Manager::currentParameters() const {
  auto current = Teuchos::rcp(new Teuchos::ParameterList(parameters_.described));
  current->setParameters(given_);
  return current;
}

void Manager::setContext(const Teuchos::RCP<Context>& context) {
  if (context == context_) return;
  if (!context.is_null() && context->running_ && setsRanksAside(context->job_)) {
    throw InvalidInput(
        "ESR: with spares or storage ranks, call setContext() on all ranks before Context::run()");
  }
  leaveContext();
  context_ = context;
  if (!context_.is_null()) {
    context_->solvers_.push_back(this);
    activity_ = static_cast<int>(context_->solvers_.size());
  }
  setParameters({});
}

void Manager::leaveContext() {
  if (!context_.is_null()) context_->solvers_[activity_ - 1] = nullptr;
  activity_ = 0;
}

Belos::ReturnType Manager::solve() {
  const Stopwatch stopwatch;
  const Teuchos::TimeMonitor timer(*Teuchos::TimeMonitor::getNewCounter(
      parameters_.output.label + ": ESRPCGSolMgr total solve time"));
  outcome.reset();
  joinError_ = nullptr;
  Request request;
  MPI_Comm comm = MPI_COMM_NULL;
  const auto readProblem = [&] {
    request = requestFromProblem();
    comm = rawComm(*request.equations.matrix->getComm());
    checkContextFits(comm);
  };
  // Without a running Context, a rank that has no problem has no communicator to say so on.
  const bool running = !context_.is_null() && context_->running_;
  running ? failTogether(context_->job_.libraryComm(), readProblem) : readProblem();
  std::optional<Job> privateJob;
  Job& job = context_.is_null() ? privateJob.emplace(comm) : context_->job_;

  copyOwnRows(*run(job, request), *problem->getLHS());
  Outcome& result = *outcome;
  result.solveSeconds = stopwatch.seconds();
  if (!result.communicatorChanged) result.problem = problem;

  if (result.communicatorChanged && context_.is_null() && !parameters_.continueAfterFailure) {
    throw CommunicatorChanged(
        "ESR: " + listRanks(failedRanksOf(result)) + " died. The solve ended (" +
            nameOf(result.reason) +
            ") on a new communicator, and your X lacks the lost rows. Take the solution from this "
            "exception's outcome(), or set Continue After Failure and use ESR::lastOutcome()",
        result);
  }
  if (result.reason == StopReason::NotPositiveDefinite) {
    throw Belos::CGIterateFailure(
        "ESR: the matrix is not positive definite: p'Ap <= 0 at iteration " +
        std::to_string(result.iterations) + ". X is the last iterate");
  }
  return result.converged ? Belos::Converged : Belos::Unconverged;
}

void Manager::join() {
  const Stopwatch stopwatch;
  outcome.reset();
  try {
    run(context_->job_, requestWithoutProblem());
    outcome->solveSeconds = stopwatch.seconds();
  } catch (const Error&) {
    // The others get it from solve(), where their application may catch it. So must this rank's.
    joinError_ = std::current_exception();
  }
}

const Outcome& Manager::lastOutcome() const {
  if (joinError_) std::rethrow_exception(joinError_);
  if (!outcome) throw InvalidInput("ESR: no solve has ended yet");
  return *outcome;
}

Teuchos::RCP<MultiVector> Manager::run(Job& job, const Request& request) {
  ObserverList all = observers;
  all.add(std::make_shared<BelosOutput>(parameters_.output));
  if (!context_.is_null()) context_->removeFinishedPools();
  const Solution solution = ESR::solve(job, activity_, request, all);
  const Settings& settings = solution.settings;
  if (usesPools(settings.policy) && !settings.nvram.keepPools &&
      solution.report.reason != StopReason::StopRequested) {
    // In a Context they wait, in case the job dies before the application has kept the solution.
    const auto remove = [&job, settings] { removeAllPools(job, settings.policy, settings.nvram); };
    if (!context_.is_null() && context_->running_) {
      context_->removeFinishedPools_ = remove;
    } else {
      remove();
    }
  }

  outcome = Outcome{solution.report, solution.communicatorChanged, Teuchos::null};
  if (solution.communicatorChanged) {
    outcome->problem = Teuchos::rcp(
        new LinearProblem(solution.equations.matrix, solution.x, solution.equations.rhs));
    outcome->problem->setLeftPrec(solution.preconditioner);
  }
  return solution.x;
}

Request Manager::requestWithoutProblem() const {
  Request request;
  request.settings = parameters_.settings;
  request.preconditioner.listed = parameters_.preconditioner;
  request.preconditioner.callback = callbacks.preconditioner;
  request.recoverySolver = parameters_.recoverySolver;
  request.systemCallback = callbacks.system;
  if (!context_.is_null()) request.stopRequested = &context_->stopRequested_;
  return request;
}

Request Manager::requestFromProblem() const {
  if (problem.is_null() || !problem->isProblemSet()) {
    throw InvalidInput("ESR: solve() needs a LinearProblem whose setProblem() has been called");
  }
  Request request = requestWithoutProblem();
  request.equations = {Teuchos::rcp_dynamic_cast<const CrsMatrix>(problem->getOperator()),
                       problem->getRHS()};
  if (request.equations.matrix.is_null()) {
    throw InvalidInput("ESR: the problem's operator must be a Tpetra::CrsMatrix");
  }
  request.initialGuess = problem->getLHS();
  request.preconditioner.left = problem->getLeftPrec();
  request.preconditioner.right = problem->getRightPrec();
  return request;
}

void Manager::checkContextFits(MPI_Comm comm) const {
  if (context_.is_null()) {
    if (parameters_.spareRanks > 0 || parameters_.storageRanks > 0)
      throw InvalidInput("ESR: setting ranks aside needs an ESR::Context");
    return;
  }
  if (comm != context_->job_.comm()) {
    throw InvalidInput(
        "ESR: the problem is not on the Context's communicator. Each failure revokes that; build "
        "the problem on what Context::comm() gives now");
  }
  if (setsRanksAside(context_->job_) && !context_->running_) {
    throw InvalidInput("ESR: with spares or storage ranks, call solve() inside Context::run()");
  }
}

}  // namespace ESR::Details
