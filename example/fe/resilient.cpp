// A finite-element program: Newton's method in a time loop, with GMRES and MueLu. stock.cpp and
// resilient.cpp differ only in what it takes to outlive failures.
//
//     esr-run -n 4 -- fe --out=field.txt
#include <BelosESRGmresSolMgr.hpp>
#include <Tpetra_Core.hpp>

#include "Setup.hpp"

int main(int argc, char** argv) try {
  const Tpetra::ScopeGuard scope(&argc, &argv);
  const Options options(argc, argv);
  Belos::ESRGmresSolMgr<double, MultiVector, Operator> solver;
  solver.setParameters(options.solver);
  State state;
  auto& resilience = options.solver->sublist("Resilience").set("Re-enter After Failure", true);
  const auto context = Teuchos::rcp(new ESR::Context(MPI_COMM_WORLD, resilience));
  solver.setContext(context);
  context->keep("step", state.step, "u", state.u, "coordinates", state.coordinates);
  context->keep("corners", state.corners, "damage", state.damage);
  context->tie("corners", "u");
  context->run([&] {
    if (!context->restore()) state = firstState(options.side, context->comm());
    Model model(state);
    for (; state.step < options.steps; ++state.step) {
      context->commit();
      for (bool done = false; !done;) {
        const auto problem = model.linearise();
        precondition(*problem, state);
        solver.setProblem(problem);
        if (solver.solve() != Belos::Converged) throw std::runtime_error("GMRES has not converged");
        done = model.improve(*problem);
      }
      model.finishStep();
    }
    model.write(options.out);
  });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
