// The smallest use of ESR: a Belos solve that goes on when a rank dies.
//
//     esr-run -n 4 -- minimal
#include <BelosESRPCGSolMgr.hpp>
#include <BelosSolverFactory.hpp>
#include <Tpetra_Core.hpp>
#include <iostream>

using MV = Tpetra::MultiVector<double>;
using OP = Tpetra::Operator<double>;
using Teuchos::rcp;

namespace {

// -u'' = 1 on a line.
Teuchos::RCP<Belos::LinearProblem<double, MV, OP>> makeProblem(int points) {
  const auto map = rcp(new Tpetra::Map<>(points, 0, Tpetra::getDefaultComm()));
  const auto matrix = rcp(new Tpetra::CrsMatrix<double>(map, 3));
  for (auto row = map->getMinGlobalIndex(); row <= map->getMaxGlobalIndex(); ++row) {
    for (const auto column : {row - 1, row, row + 1}) {
      const double value = column == row ? 2 : -1;
      if (column >= 0 && column < points) matrix->insertGlobalValues(row, 1, &value, &column);
    }
  }
  matrix->fillComplete();
  const auto b = rcp(new MV(map, 1));
  b->putScalar(1);
  auto problem = rcp(new Belos::LinearProblem<double, MV, OP>(matrix, rcp(new MV(map, 1)), b));
  problem->setProblem();
  return problem;
}

}  // namespace

int main(int argc, char** argv) try {
  const Tpetra::ScopeGuard scope(&argc, &argv);
  const auto params = Teuchos::parameterList();

  ESR::registerSolver();
  params->sublist("Resilience").set("Continue After Failure", true);
  auto solver = Belos::SolverFactory<double, MV, OP>().create("ESR PCG", params);
  solver->setProblem(makeProblem(1000));
  solver->solve();
  auto x = ESR::lastOutcome(solver).problem->getLHS();  // whole, on the ranks that are left

  const ESR::Outcome& outcome = ESR::lastOutcome(solver);
  if (x->getMap()->getComm()->getRank() == 0) {
    std::cout << ESR::nameOf(outcome.reason) << " on " << outcome.ranksEnd << " ranks, residual "
              << outcome.trueRelativeResidual << '\n';
  }
  return outcome.converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
