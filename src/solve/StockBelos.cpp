#include <BelosBlockCGSolMgr.hpp>

#include "Peers.hpp"
#include "comm/Stopwatch.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// Belos has no hook for its iterations, but applies A about as often in each.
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

StopReason runCatchingBreakdown(Belos::SolverManager<Scalar, MultiVector, Operator>& solver) {
  try {
    if (solver.solve() == Belos::Converged) return StopReason::Converged;
    return solver.isLOADetected() ? StopReason::LossOfAccuracy : StopReason::MaximumIterations;
  } catch (const Belos::CGIterateFailure&) {
    return StopReason::NotPositiveDefinite;
  } catch (const Belos::StatusTestError&) {
    return StopReason::NotANumber;
  } catch (const std::exception& error) {
    // Its MINRES slices what it throws, when the preconditioner is not positive definite.
    if (typeid(error) != typeid(std::exception) &&
        std::string_view(error.what()).find("not positive definite") == std::string_view::npos)
      throw;
    return StopReason::NotPositiveDefinite;
  }
}

}  // namespace

Report solveWithBelos(const PeerTask& task, const Teuchos::ParameterList& list,
                      bool singleReduction) {
  Report report;
  bool solving = false;
  int products = 0;
  task.problem->setOperator(Teuchos::rcp(new ObservedOperator(task.matrix, [&] {
    if (!solving || ++products % task.method.productsPerIteration != 0) return;
    ++report.iterations;
    task.iterated();
  })));
  task.problem->setProblem();
  const auto own = Teuchos::parameterList(list);
  own->set("Convergence Tolerance", task.stopping.tolerance)
      .set("Use Single Reduction", singleReduction)
      .set("Fold Convergence Detection Into Allreduce", singleReduction);
  std::unique_ptr<Belos::SolverManager<Scalar, MultiVector, Operator>> solver;
  if (singleReduction) {
    solver =
        std::make_unique<Belos::BlockCGSolMgr<Scalar, MultiVector, Operator>>(task.problem, own);
  } else {
    solver = makeBelosTwin(task.method, task.problem, own);
  }

  solving = true;
  const Stopwatch stopwatch;
  report.reason = runCatchingBreakdown(*solver);
  report.solveSeconds = stopwatch.seconds();
  task.problem->setOperator(task.matrix);
  if (report.reason != StopReason::NotPositiveDefinite && report.reason != StopReason::NotANumber) {
    report.iterations = solver->getNumIters();
    report.achievedTolerance = solver->achievedTol();
  }
  return report;
}

}  // namespace ESR::ESR_INSTANCE
