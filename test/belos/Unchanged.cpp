// A program written for stock Belos CG. Given "ESR PCG", it differs by the include, the
// registration and the name. usage: unchanged NAME PARAMETERS.xml [VICTIM]
#include <BelosESRPCGSolMgr.hpp>
#include <BelosSolverFactory.hpp>
#include <Teuchos_XMLParameterListCoreHelpers.hpp>
#include <Tpetra_Core.hpp>

#include "Fixture.hpp"
#include "comm/Evidence.hpp"

int main(int argc, char** argv) try {
  using namespace ESR::Test;
  const Tpetra::ScopeGuard scope(&argc, &argv);
  ESR::registerSolver();
  const auto solver = Belos::SolverFactory<double, ESR::MultiVector, ESR::Operator>().create(
      argv[1], Teuchos::getParametersFromXmlFile(argv[2]));
  const Grid grid{60};
  const auto map = grid.map(Tpetra::getDefaultComm(), Distribution::Contiguous);
  const auto preconditioner = Teuchos::rcp(new Opaque(approximateInverse(grid, map)));
  if (argc > 3 && std::stoi(argv[3]) == worldRank() && !ESR::Evidence::isRestart())
    preconditioner->applicationsLeft = 50;
  const auto problem = problemOf(grid, map);
  problem->setLeftPrec(preconditioner);
  problem->setProblem();
  solver->setProblem(problem);
  const bool converged = solver->solve() == Belos::Converged;

  double error = largestError(*problem->getLHS());
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (worldRank() == 0) std::cout << solver->getNumIters() << ' ' << error << '\n';
  return converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
