// An application outside the checkout. The rank in its argument dies in mid-solve.

// An application's own headers may declare the released classes ahead.
namespace ESR {
class AugmentedSpMV;
struct Callbacks;
class CommunicatorChanged;
class Context;
struct LinearSystem;
struct MatrixFreeSystem;
struct Outcome;
class RedundancyMap;
}  // namespace ESR

#include <BelosESRPCGSolMgr.hpp>
#include <ESR_AugmentedSpMV.hpp>
#include <Tpetra_Core.hpp>
#include <csignal>
#include <iostream>

using Teuchos::rcp;

namespace {

struct Killer final : ESR::Observer {
  void iterated(const ESR::Progress& progress) override {
    if (progress.iteration == 30) std::raise(SIGKILL);
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const Tpetra::ScopeGuard scope(&argc, &argv);
  const auto map = rcp(new ESR::Map(1000, 0, Tpetra::getDefaultComm()));
  const auto matrix = rcp(new ESR::CrsMatrix(map, 1));
  const auto b = rcp(new ESR::MultiVector(map, 1));
  for (auto row = map->getMinGlobalIndex(); row <= map->getMaxGlobalIndex(); ++row) {
    const auto value = static_cast<double>(row + 1);
    matrix->insertGlobalValues(row, 1, &value, &row);
    b->replaceGlobalValue(row, 0, value);
  }
  matrix->fillComplete();
  const auto guess = rcp(new ESR::MultiVector(map, 1));
  const auto problem = rcp(new ESR::LinearProblem(matrix, guess, b));
  problem->setProblem();

  const auto parameters = Teuchos::parameterList();
  parameters->set("Convergence Tolerance", 1e-12);
  parameters->sublist("Resilience").set("Continue After Failure", true);
  Belos::ESRPCGSolMgr<double, ESR::MultiVector, ESR::Operator> solver(problem, parameters);
  if (argc > 1 && argv[1] == std::to_string(map->getComm()->getRank()))
    solver.addObserver(std::make_shared<Killer>());
  solver.solve();

  const auto x = solver.lastOutcome().problem->getLHS();
  Tpetra::Vector<double> error(x->getMap());
  error.putScalar(1);
  error.update(-1, *x, 1);
  const double largest = error.normInf();
  const auto comm = x->getMap()->getComm();
  if (comm->getRank() == 0) {
    std::cout << comm->getSize() << ' ' << x->getGlobalLength() << ' ' << largest << ' '
              << solver.lastOutcome().trueRelativeResidual << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
