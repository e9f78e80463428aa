#include "StockBelos.hpp"

#include <BelosPseudoBlockCGSolMgr.hpp>
#include <chrono>
#include <limits>

#include "belos/src/Parameters.hpp"
#include "cg/src/PreconditionerSource.hpp"
#include "comm/src/Collectives.hpp"
#include "tpetra/src/Matrices.hpp"

namespace ESR {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

// Belos' CG has no hook for its iterations, but applies A once in each.
class ObservedOperator final : public Operator {
 public:
  ObservedOperator(Teuchos::RCP<const Operator> op, std::function<void()> applied)
      : op_(std::move(op)), applied_(std::move(applied)) {}

  Teuchos::RCP<const Map> getDomainMap() const override { return op_->getDomainMap(); }
  Teuchos::RCP<const Map> getRangeMap() const override { return op_->getRangeMap(); }
  void apply(const MultiVector& x, MultiVector& y, Teuchos::ETransp mode, Scalar alpha,
             Scalar beta) const override {
    op_->apply(x, y, mode, alpha, beta);
    applied_();
  }

 private:
  Teuchos::RCP<const Operator> op_;
  std::function<void()> applied_;
};

double largestRelativeResidual(const Operator& matrix, const LinearProblem& problem) {
  MultiVector residual(*problem.getRHS(), Teuchos::Copy);
  matrix.apply(*problem.getLHS(), residual, Teuchos::NO_TRANS, -1, 1);
  Teuchos::Array<double> norms(residual.getNumVectors());
  Teuchos::Array<double> scales(residual.getNumVectors());
  residual.norm2(norms());
  problem.getRHS()->norm2(scales());
  double largest = 0;
  for (int c = 0; c < norms.size(); ++c) {
    const double relative = norms[c] / (scales[c] == 0 ? 1 : scales[c]);
    if (std::isnan(relative) || relative > largest) largest = relative;
  }
  return largest;
}

StopReason runCatchingBreakdown(Belos::SolverManager<Scalar, MultiVector, Operator>& solver) {
  try {
    return solver.solve() == Belos::Converged ? StopReason::Converged
                                              : StopReason::MaximumIterations;
  } catch (const Belos::CGIterateFailure&) {
    return StopReason::NotPositiveDefinite;
  } catch (const Belos::StatusTestError&) {
    return StopReason::NotANumber;
  }
}

}  // namespace

Outcome solveWithStockBelos(const Job& job, const Teuchos::RCP<LinearProblem>& problem,
                            const Teuchos::ParameterList& parameters, Observer& observer) {
  MPI_Comm comm = job.libraryComm();
  const Parameters parsed = readParameters(parameters);
  const auto matrix = Teuchos::rcp_dynamic_cast<const CrsMatrix>(problem->getOperator(), true);
  const PreconditionerSource source{Teuchos::null, Teuchos::null, parsed.preconditioner,
                                    parsed.geometry};
  failTogether(comm,
               [&] { source.validate({matrix, problem->getRHS()}, parsed.settings.rowBlockSize); });
  // ESR builds the preconditioner inside solve(), so it is timed here too.
  const auto beforeSetUp = std::chrono::steady_clock::now();
  problem->setLeftPrec(source.build(matrix, comm));
  const auto setUp = std::chrono::steady_clock::now() - beforeSetUp;
  std::optional<Progress> progress;
  problem->setOperator(Teuchos::rcp(new ObservedOperator(matrix, [&] {
    if (!progress) return;
    ++progress->iteration;
    observer.iterated(*progress);
  })));
  problem->setProblem();
  const auto list = Teuchos::rcp(new Teuchos::ParameterList(parameters));
  list->set("Convergence Tolerance", parsed.settings.stopping.tolerance);
  Belos::PseudoBlockCGSolMgr<Scalar, MultiVector, Operator> solver(problem, list);

  Outcome outcome;
  observer.started(progress.emplace(Progress{0, unknown, job.rank() == 0}));
  const auto start = std::chrono::steady_clock::now() - setUp;
  outcome.reason = runCatchingBreakdown(solver);
  outcome.solveSeconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  problem->setOperator(matrix);

  outcome.converged = outcome.reason == StopReason::Converged;
  const bool ranToEnd = outcome.converged || outcome.reason == StopReason::MaximumIterations;
  outcome.iterations = ranToEnd ? solver.getNumIters() : progress->iteration;
  outcome.achievedTolerance = ranToEnd ? solver.achievedTol() : unknown;
  outcome.trueRelativeResidual = largestRelativeResidual(*matrix, *problem);
  outcome.rows = static_cast<long long>(matrix->getGlobalNumRows());
  const auto entries = static_cast<long long>(matrix->getLocalMatrixHost().nnz());
  outcome.entries = sumOverRanks(comm, entries);
  outcome.mostEntriesOnARank = maxOverRanks(comm, entries);
  outcome.ranksStart = outcome.ranksEnd = job.size();
  outcome.problem = problem;
  observer.finished({outcome.iterations, outcome.achievedTolerance, job.rank() == 0});
  return outcome;
}

}  // namespace ESR
