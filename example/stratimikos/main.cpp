// One call adds ESR to Stratimikos, and from then on XML alone selects it.
//
//     esr-run -n 4 -- from-xml solver.xml
#include <ESR_Stratimikos.hpp>
#include <Stratimikos_DefaultLinearSolverBuilder.hpp>
#include <Teuchos_XMLParameterListCoreHelpers.hpp>
#include <Thyra_LinearOpWithSolveFactoryHelpers.hpp>
#include <Thyra_TpetraThyraWrappers.hpp>
#include <Tpetra_Core.hpp>
#include <iostream>

using Teuchos::rcp;

namespace {

// -u'' on a line.
Teuchos::RCP<const Tpetra::Operator<double>> makeMatrix(int points) {
  const auto map = rcp(new Tpetra::Map<>(points, 0, Tpetra::getDefaultComm()));
  const auto matrix = rcp(new Tpetra::CrsMatrix<double>(map, 3));
  for (auto row = map->getMinGlobalIndex(); row <= map->getMaxGlobalIndex(); ++row) {
    for (const auto column : {row - 1, row, row + 1}) {
      const double value = column == row ? 2 : -1;
      if (column >= 0 && column < points) matrix->insertGlobalValues(row, 1, &value, &column);
    }
  }
  matrix->fillComplete();
  return matrix;
}

}  // namespace

int main(int argc, char** argv) try {
  const Tpetra::ScopeGuard scope(&argc, &argv);
  Stratimikos::DefaultLinearSolverBuilder builder;
  ESR::registerSolver(builder);
  builder.setParameterList(Teuchos::getParametersFromXmlFile(argc > 1 ? argv[1] : "solver.xml"));

  const auto matrix = Thyra::createConstLinearOp(makeMatrix(1000));
  const auto b = Thyra::createMember(matrix->range());
  const auto x = Thyra::createMember(matrix->domain());
  b->assign(1);
  x->assign(0);
  const auto solver = Thyra::linearOpWithSolve(*Thyra::createLinearSolveStrategy(builder), matrix);
  const Thyra::SolveStatus<double> status = solver->solve(Thyra::NOTRANS, *b, x.ptr());

  const ESR::Outcome& outcome = ESR::lastOutcome(solver);
  const auto whole = outcome.problem->getLHS();  // on the ranks that are left
  if (whole->getMap()->getComm()->getRank() == 0) {
    std::cout << status.message << " on " << outcome.ranksEnd << " ranks, residual "
              << outcome.trueRelativeResidual << '\n';
  }
  return outcome.converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
