#include "Peers.hpp"

#include <limits>

#include "comm/Collectives.hpp"
#include "comm/Stopwatch.hpp"
#include "linalg/Norms.hpp"
#include "solver/PreconditionerSource.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

double largestRelativeResidual(const Operator& matrix, const LinearProblem& problem) {
  MultiVector residual(*problem.getRHS(), Teuchos::Copy);
  matrix.apply(*problem.getLHS(), residual, Teuchos::NO_TRANS, -1, 1);
  Teuchos::Array<double> norms(residual.getNumVectors());
  Teuchos::Array<double> scales(residual.getNumVectors());
  // Both are brought near 1 first, or their squares could leave the range.
  MultiVector rhs(*problem.getRHS(), Teuchos::Copy);
  rhs.normInf(scales());
  Teuchos::Array<Scalar> factors;
  for (const double scale : scales) factors.push_back(powerOfTwoAgainst(scale));
  residual.scale(factors());
  rhs.scale(factors());
  residual.norm2(norms());
  rhs.norm2(scales());
  double largest = 0;
  for (int c = 0; c < norms.size(); ++c) {
    const double relative = norms[c] / (scales[c] == 0 ? 1 : scales[c]);
    if (std::isnan(relative) || relative > largest) largest = relative;
  }
  return largest;
}

Report runPeer(const SolveOptions& options, const Job& job, const PeerTask& task,
               const Teuchos::ParameterList& list, int blockSize) {
  if constexpr (isDouble) {
    if (isInModule(options.solver)) return solveInModule(task, options.solver, blockSize);
    if (options.solver == "checkpoint")
      return solveWithCheckpoints(task, options.pool, options.period.value_or(20));
    if (options.solver == "transactions") return solveWithTransactions(task, job, options.pool);
  }
  return solveWithBelos(task, list, options.solver == "single-reduction");
}

}  // namespace

Outcome solveWithPeer(const SolveOptions& options, const Job& job,
                      const Teuchos::RCP<LinearProblem>& problem,
                      const Teuchos::ParameterList& list, Observer& observer) {
  MPI_Comm comm = job.libraryComm();
  const MethodOption& method = methodOption(options.method);
  const Parameters parsed = readParameters(list, method.solver);
  const auto matrix = Teuchos::rcp_dynamic_cast<const CrsMatrix>(problem->getOperator(), true);
  const bool inModule = isInModule(options.solver);
  const bool writes = options.solver == "checkpoint" || options.solver == "transactions";
  const PreconditionerSource source{
      Teuchos::null, Teuchos::null, {}, parsed.preconditioner, parsed.geometry};
  failTogether(comm, [&] {
    if (options.solver != "belos" && options.solver != "petsc" && method.word != "cg")
      throw InvalidInput("--solver=" + options.solver + " takes --method=cg");
    if ((inModule || writes) && (problem->getRHS()->getNumVectors() > 1 ||
                                 source.listed.type != PreconditionerSpec::jacobi().type ||
                                 (inModule && !source.listed.isJacobi()))) {
      throw InvalidInput("--solver=" + options.solver + " takes Jacobi and one right-hand side");
    }
    if ((inModule || writes) && isComplex)
      throw InvalidInput("--solver=" + options.solver + " takes no complex values");
    if (writes && options.pool.empty())
      throw InvalidInput("--solver=" + options.solver + " needs --pool=DIR");
  });
  const Stopwatch stopwatch;
  if (!inModule) {
    const auto built = source.build(matrix, comm);
    method.preconditionedFrom == MethodOption::Side::Left ? problem->setLeftPrec(built)
                                                          : problem->setRightPrec(built);
  }
  const double setUp = stopwatch.seconds();

  Progress progress{0, std::numeric_limits<double>::quiet_NaN(), job.rank() == 0};
  const PeerTask task{
      method, problem, matrix, parsed.settings.stopping, parsed.settings.cycle.length, [&] {
        ++progress.iteration;
        observer.iterated(progress);
      }};
  observer.started(progress);
  Outcome outcome{runPeer(options, job, task, list, parsed.settings.rowBlockSize), false, problem};
  outcome.solveSeconds += setUp;
  outcome.converged = outcome.reason == StopReason::Converged;
  outcome.trueRelativeResidual = largestRelativeResidual(*matrix, *problem);
  outcome.rows = static_cast<long long>(matrix->getGlobalNumRows());
  const auto entries = static_cast<long long>(localEntries(*matrix));
  outcome.entries = sumOverRanks(comm, entries);
  outcome.mostEntriesOnARank = maxOverRanks(comm, entries);
  outcome.ranksStart = outcome.ranksEnd = job.size();
  observer.finished({outcome.iterations, outcome.achievedTolerance, job.rank() == 0});
  return outcome;
}

}  // namespace ESR::ESR_INSTANCE
