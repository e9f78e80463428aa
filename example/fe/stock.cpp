// A finite-element program: Newton's method in a time loop, with GMRES and MueLu. stock.cpp and
// resilient.cpp differ only in what it takes to outlive failures.
//
//     esr-run -n 4 -- fe --out=field.txt
#include <BelosPseudoBlockGmresSolMgr.hpp>
#include <Tpetra_Core.hpp>

#include "Setup.hpp"

int main(int argc, char** argv) try {
  const Tpetra::ScopeGuard scope(&argc, &argv);
  const Options options(argc, argv);
  Belos::PseudoBlockGmresSolMgr<double, MultiVector, Operator> solver;
  solver.setParameters(options.solver);
  State state;
  state = firstState(options.side, Tpetra::getDefaultComm());
  Model model(state);
  for (; state.step < options.steps; ++state.step) {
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
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
