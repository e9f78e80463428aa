// NOX drives ESR GMRES and MueLu through Stratimikos, and follows the Bratu problem as λ rises. The
// solves lie deep inside NOX, so a failure starts the step again.
//
//     esr-run -n 5 -- bratu --spares=1
#include <NOX.H>
#include <NOX_Thyra.H>
#include <ESR_Stratimikos.hpp>
#include <Stratimikos_DefaultLinearSolverBuilder.hpp>
#include <Stratimikos_MueLuHelpers.hpp>
#include <Teuchos_CommandLineProcessor.hpp>
#include <Tpetra_Core.hpp>
#include <iomanip>

#include "Bratu.hpp"

using Teuchos::rcp;

namespace {

Teuchos::RCP<const Strategy> strategyFor(const Teuchos::RCP<ESR::Context>& context) {
  Stratimikos::DefaultLinearSolverBuilder builder;
  ESR::registerSolver(builder, context);
  Stratimikos::enableMueLu(builder);
  const auto list = Teuchos::parameterList();
  list->set("Linear Solver Type", "ESR GMRES").set("Preconditioner Type", "MueLu");
  list->sublist("Preconditioner Types")
      .sublist("MueLu")
      .set("verbosity", "none")
      .set("coarse: max size", 100)
      .set("coarse: type", "RELAXATION");
  builder.setParameterList(list);
  return builder.createLinearSolveStrategy("");
}

void solveWithNox(const Teuchos::RCP<Bratu>& model, const Teuchos::RCP<Vector>& u) {
  const auto guess = Thyra::createVector(u, model->get_x_space());
  const auto group = rcp(new NOX::Thyra::Group(NOX::Thyra::Vector(*guess), model));
  const auto stop = rcp(new NOX::StatusTest::Combo(
      NOX::StatusTest::Combo::OR,
      rcp(new NOX::StatusTest::NormF(1e-12, NOX::StatusTest::NormF::Unscaled)),
      rcp(new NOX::StatusTest::MaxIters(20))));
  const auto list = Teuchos::parameterList();
  list->sublist("Printing").set("Output Information", 0);
  list->sublist("Direction").sublist("Newton").sublist("Linear Solver").set("Tolerance", 1e-8);
  const auto newton = NOX::Solver::buildSolver(group, stop, list);
  if (newton->solve() != NOX::StatusTest::Converged) throw ESR::Error("NOX has not converged");
  const auto& solution = dynamic_cast<const NOX::Thyra::Vector&>(newton->getSolutionGroup().getX());
  guess->assign(solution.getThyraVector());
}

}  // namespace

int main(int argc, char** argv) try {
  const Tpetra::ScopeGuard scope(&argc, &argv);
  int spares = 0;
  int steps = 12;
  Teuchos::CommandLineProcessor line;
  line.setOption("spares", &spares, "ranks that wait to replace dead ones");
  line.setOption("steps", &steps, "in which λ rises to 6");
  line.parse(argc, argv);

  Teuchos::ParameterList resilience;
  resilience.set("Re-enter After Failure", true).set("Spare Ranks", spares);
  const auto context = rcp(new ESR::Context(MPI_COMM_WORLD, resilience));
  int step = 1;
  Teuchos::RCP<Vector> u;
  context->keep("step", step, "u", u);
  context->run([&] {
    if (!context->restore()) {
      const auto map = rcp(new Map(Bratu::side * Bratu::side, 0, context->comm()));
      u = rcp(new Vector(map));
    }
    const auto strategy = strategyFor(context);
    for (; step <= steps; ++step) {
      context->commit();
      solveWithNox(rcp(new Bratu(u->getMap(), 6.0 * step / steps, strategy)), u);
      const double norm = u->norm2();
      if (context->comm()->getRank() != 0) continue;
      std::cout << "step " << step << " on " << context->comm()->getSize() << " ranks has norm "
                << std::setprecision(12) << norm << '\n'
                << std::flush;
    }
  });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
