#include "Manager.hpp"

#include <BelosCGIteration.hpp>
#include <BelosMinresIteration.hpp>
#include <Teuchos_TimeMonitor.hpp>

#include <BelosStatusTest.hpp>
#include "BelosOutput.hpp"
#include "OwnJob.hpp"
#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "comm/Stopwatch.hpp"
#include "comm/Warning.hpp"
#include "linalg/Views.hpp"
#include "solver/Solve.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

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

constexpr const char* setContextEarlier =
    "ESR: with spares or storage ranks, call setContext() on all ranks before Context::run(), or "
    "set Re-enter After Failure";

[[maybe_unused]] const bool standInIsKnown =
    (joinWithStandIn = [](ContextState& context, int activity) {
      Manager standIn(solverKinds().at(activity - firstStandInActivity));
      Teuchos::ParameterList list;
      list.sublist("Resilience").set("Re-enter After Failure", true);
      standIn.setParameters(list);
      standIn.setContext(Teuchos::rcpFromRef(context));
      return standIn.join();
    }) != nullptr;

}  // namespace

Manager::Manager(const SolverKind& chosen)
    : kind(chosen), parameters_(readParameters({}, chosen.name())) {}

Manager::~Manager() {
  leaveContext();
}

void Manager::setParameters(const Teuchos::ParameterList& changes) {
  Teuchos::ParameterList given = given_;
  // The two names set one thing, so the later call wins whichever it uses.
  if (changes.isParameter("Residual Scaling")) given.remove("Implicit Residual Scaling", false);
  if (changes.isParameter("Implicit Residual Scaling")) given.remove("Residual Scaling", false);
  given.setParameters(changes);

  Teuchos::ParameterList all;
  if (!context_.is_null()) all.sublist("Resilience").setParameters(context_->resilience_);
  const Parameters before =
      std::exchange(parameters_, readParameters(all.setParameters(given), kind.name()));
  if (insideRun() && poolDirectory() != before.settings.nvram.directory)
    sparesKnowDirectory_ = false;
  given_ = given;
  if (changes.isParameter("Preconditioner") && (inContext_ || ownJob_)) carryover().listed = {};
}

Teuchos::RCP<const Teuchos::ParameterList> Manager::currentParameters() const {
  auto current = Teuchos::rcp(new Teuchos::ParameterList(parameters_.described));
  current->setName(kind.name()).setParameters(given_);
  return current;
}

void Manager::setContext(const Teuchos::RCP<ContextState>& context) {
  if (context == context_) return;
  const bool late = !context.is_null() && context->running_ && setsRanksAside(context->job_);
  if (late && !parameters_.settings.reenter && !context->data_->settings().reenter)
    throw InvalidInput(setContextEarlier);
  leaveContext();
  context_ = context;
  if (!context_.is_null()) {
    inContext_ = std::make_unique<Carryover>(context_->job_);
    if (!late) context_->solvers_.push_back(this);
    activity_ = late ? firstStandInActivity + static_cast<int>(&kind - solverKinds().data())
                     : static_cast<int>(context_->solvers_.size());
    if (late) sparesKnowDirectory_ = false;
  }
  setParameters({});
}

void Manager::leaveContext() {
  if (!context_.is_null() && sparesKnowIt()) context_->solvers_[activity_ - 1] = nullptr;
  activity_ = 0;
  inContext_.reset();
  ownJob_.reset();
}

Carryover& Manager::carryover() const {
  return inContext_ ? *inContext_ : ownJob_->carryover;
}

Teuchos::RCP<Teuchos::Time> Manager::timer() const {
  return Teuchos::TimeMonitor::getNewCounter(parameters_.output.label + ": " + kind.className +
                                             " total solve time");
}

Belos::ReturnType Manager::solve() {
  solveProblem();
  printTimers(parameters_.output, outcome->problem->getLHS()->getMap()->getComm()->getRank() == 0);
  return statusOfOutcome();
}

void Manager::solveProblem() {
  const Stopwatch stopwatch;
  const Teuchos::TimeMonitor monitor(*timer());
  outcome.reset();
  if (insideRun()) context_->requireRunning("solve()");

  Request request;
  const auto readProblem = [&] {
    request = requestFromProblem();
    checkContextFits(rawComm(*request.equations.op->getDomainMap()->getComm()));
  };
  // Without a running Context, a rank that has no problem has no communicator to say so on.
  insideRun() ? failTogether(context_->job_.libraryComm(), readProblem) : readProblem();
  if (context_.is_null())
    OwnJob::keepOrReplace(ownJob_, request.equations.op->getDomainMap()->getComm());

  // A rank's first rows are those that it began with, however many it has adopted since.
  copyOut(*run(request), *problem->getLHS());
  Outcome& result = *outcome;
  result.solveSeconds = stopwatch.seconds();
  if (!result.communicatorChanged) result.problem = problem;
}

Belos::ReturnType Manager::statusOfOutcome() const {
  const Outcome& result = *outcome;

  if (result.communicatorChanged && context_.is_null() && !parameters_.continueAfterFailure) {
    throw BasicCommunicatorChanged<Scalar>(
        "ESR: " + listRanks(failedRanksOf(result)) + " died. The solve ended (" +
            nameOf(result.reason) +
            ") on a new communicator, and your X lacks the lost rows. Take the solution from this "
            "exception's outcome(), or set Continue After Failure and use ESR::lastOutcome()" +
            (isDouble ? "" : ". Catch it as ESR::BasicCommunicatorChanged of your scalar"),
        result);
  }
  if (result.reason == StopReason::NotPositiveDefinite && kind.name() == "ESR MINRES") {
    throw Belos::MinresIterateFailure(
        "ESR: MINRES needs a positive definite preconditioner, and this one is not, as seen at "
        "iteration " +
        std::to_string(result.iterations) + ". X is the last iterate");
  }
  if (result.reason == StopReason::NotPositiveDefinite) {
    throw Belos::CGIterateFailure(
        "ESR: the matrix or its preconditioner is not positive definite, as seen at iteration " +
        std::to_string(result.iterations) + ". X is the last iterate");
  }
  if (result.reason == StopReason::NotANumber && belosThrowsOnNaN) {
    throw Belos::StatusTestError(
        "ESR: NaN or infinity at iteration " + std::to_string(result.iterations) +
        (result.iterations == 0 ? ". Look for it in A, B, the initial X and the preconditioner"
                                : ", from an overflow, an underflow or the preconditioner"));
  }
  return result.converged ? Belos::Converged : Belos::Unconverged;
}

std::exception_ptr Manager::join() try {
  const Stopwatch stopwatch;
  run(requestWithoutProblem());
  outcome->solveSeconds = stopwatch.seconds();
  statusOfOutcome();
  return nullptr;
} catch (const Error&) {
  return std::current_exception();
} catch (const Belos::BelosError&) {
  return std::current_exception();
}

const Outcome& Manager::lastOutcome() const {
  if (!outcome) throw InvalidInput("ESR: no solve has ended yet");
  return *outcome;
}

void Manager::reenter() const {
  context_->mustReenter_ = true;
  throw ProcessFailure();
}

Solution Manager::solveOrReturnToCommit(Job& job, const Request& request) {
  ObserverList all = observers;
  all.add(std::make_shared<BelosOutput>(kind, parameters_.output, request.settings.stopping));
  const bool drafted = job.activityToJoin().has_value();
  const std::size_t lostBefore = job.lost().size();
  try {
    return ESR_INSTANCE::solve(job, carryover(), activity_, request, all);
  } catch (const Error&) {
    const bool afterLoss = drafted || job.lost().size() > lostBefore;
    // Only this solve is lost. Context::run() starts the application again, which restores.
    const bool canStartAgain = request.client != nullptr || request.settings.reenter;
    if (afterLoss && canStartAgain && !request.settings.nvram.oneSided) reenter();
    throw;
  }
}

Teuchos::RCP<MultiVector> Manager::run(const Request& request) {
  Job& job = context_.is_null() ? ownJob_->job : context_->job_;
  for (const std::string& warning : parameters_.warnings) warnOnce(job.rank() == 0, warning);
  if (request.settings.estimateCondition && kind.name() != "ESR PCG")
    warnOnce(job.rank() == 0,
             "no effect on the solve of " + kind.name() + ": Estimate Condition Number");
  if (parameters_.settings.reenter && !insideRun())
    warnOnce(job.rank() == 0, "no effect outside Context::run(): Re-enter After Failure");
  const Solution solution = solveOrReturnToCommit(job, request);
  if (request.client != nullptr) context_->data_->countIterations(solution.report.iterations);
  const Settings& settings = solution.settings;
  if (usesPools(settings.policy) && !settings.nvram.keepPools &&
      solution.report.reason != StopReason::StopRequested) {
    // In a Context they wait, in case the job dies before the application has kept the solution.
    auto remove = [&job, nvram = settings.nvram, pools = solution.pools]() mutable {
      PoolSet(job.libraryComm(), &job, nvram, pools).removeAll();
    };
    if (insideRun()) {
      context_->removeFinishedPools_ = remove;
    } else {
      remove();
    }
  }

  if (solution.communicatorChanged && settings.reenter) reenter();
  outcome = Outcome{solution.report, solution.communicatorChanged, Teuchos::null};
  if (outcome->reason == StopReason::NotANumber && !belosThrowsOnNaN) {
    solution.x->putScalar(0);
    outcome->achievedTolerance = 1;
  }
  if (solution.communicatorChanged) {
    outcome->problem =
        Teuchos::rcp(new LinearProblem(solution.equations.op, solution.x, solution.equations.rhs));
    if (kind.method.hasCycles && !settings.cycle.isAllOnTheLeft()) {
      outcome->problem->setRightPrec(solution.preconditioner);
    } else {
      outcome->problem->setLeftPrec(solution.preconditioner);
    }
    // The list's coordinates and null space are on the revoked communicator.
    parameters_.geometry = solution.geometry;
    replaceGeometry(given_, solution.geometry);
    if (!context_.is_null()) context_->changed_ = true;
    if (request.client != nullptr) context_->data_->finishRestore();
  }
  return solution.x;
}

Request Manager::requestWithoutProblem() const {
  Request request;
  request.method = &kind.method;
  request.settings = parameters_.settings;
  request.preconditioner.listed = parameters_.preconditioner;
  request.preconditioner.geometry = parameters_.geometry;
  request.preconditioner.factory = preconditionerFactory;
  request.settings.reenter = request.settings.reenter && insideRun();
  request.recoverySolver = parameters_.recoverySolver;
  request.callbacks = callbacks;
  request.sparesKnowDirectory = sparesKnowDirectory_;
  if (insideRun() && context_->data_->keepsAnything()) request.client = context_->data_.get();
  if (context_.is_null()) return request;
  request.rescued = &context_->data_->rescued;
  request.stopRequested = &context_->stopRequested_;
  // Only that commit has the solution that the last solve's pools hold. After a restore it may not,
  // and this solve resumes from them or replaces them.
  request.afterCommit = [this] {
    if (std::exchange(context_->lastSolveMayRepeat_, false)) context_->removeFinishedPools_ = {};
    context_->removeFinishedPools();
  };
  return request;
}

Request Manager::requestFromProblem() const {
  if (problem.is_null() || !problem->isProblemSet()) {
    throw InvalidInput("ESR: solve() needs a LinearProblem whose setProblem() has been called");
  }
  Request request = requestWithoutProblem();
  request.equations = {problem->getOperator(), problem->getRHS()};
  request.initialGuess = problem->getLHS();
  request.problem = extrasOf(problem);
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
  if (!sparesKnowIt() && !parameters_.settings.reenter) throw InvalidInput(setContextEarlier);
  if (setsRanksAside(context_->job_) && !context_->running_) {
    throw InvalidInput("ESR: with spares or storage ranks, call solve() inside Context::run()");
  }
}

}  // namespace ESR::ESR_INSTANCE
