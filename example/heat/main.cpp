// A time loop that outlives failures: implicit steps of a nonlinear heat equation. An inner loop
// assembles a new matrix until the field stands still, and MueLu preconditions each solve.
//
//     esr-run -n 5 -- heat --spares=1 --kill-in-solve=1 --kill-in-assembly=2 --out=field.txt
#include <BelosESRPCGSolMgr.hpp>
#include <Teuchos_CommandLineProcessor.hpp>
#include <Tpetra_Core.hpp>
#include <csignal>
#include <fstream>
#include <iomanip>

#include "Plate.hpp"

using Teuchos::rcp;

namespace {

struct Options {
  int steps = 50;
  int spares = 0;
  int killInSolve = -1;
  int killInAssembly = -1;
  int killAllInPass = -1;
  std::string pool;
  std::string snapshots;
  std::string out = "field.txt";
};

struct Saboteur final : ESR::Observer {
  void iterated(const ESR::Progress& progress) override {
    if (armed && progress.iteration == 2) std::raise(SIGKILL);
  }
  bool armed = false;
};

void printTrueResidual(const ESR::LinearProblem& problem, const Vector& u) {
  Vector residual(*problem.getRHS()->getVector(0), Teuchos::Copy);
  const double ofB = residual.norm2();
  problem.getOperator()->apply(u, residual, Teuchos::NO_TRANS, -1, 1);
  const double relative = residual.norm2() / ofB;
  if (u.getMap()->getComm()->getRank() == 0) std::cout << "true residual " << relative << '\n';
}

void write(const Vector& u, const std::string& path) {
  const auto comm = u.getMap()->getComm();
  const auto points = u.getGlobalLength();
  Vector whole(rcp(new ESR::Map(points, comm->getRank() == 0 ? points : 0, 0, comm)));
  whole.doImport(u, Tpetra::Import<>(u.getMap(), whole.getMap()), Tpetra::INSERT);
  if (comm->getRank() != 0) return;
  std::ofstream file(path);
  for (const double value : whole.getData()) file << std::setprecision(17) << value << '\n';
  std::cout << "finished on " << comm->getSize() << " ranks\n";
}

void simulate(const Options& options) {
  Teuchos::ParameterList resilience;
  resilience.set("Spare Ranks", options.spares);
  if (!options.pool.empty())
    resilience.set("Policy", "Local NVRAM").sublist("NVRAM").set("Directory", options.pool);
  if (!options.snapshots.empty())
    resilience.sublist("NVRAM")
        .set("Snapshot Directory", options.snapshots)
        .set("Snapshot Period", 30);
  const auto context = rcp(new ESR::Context(MPI_COMM_WORLD, resilience));
  const int launchRank = context->job().launchRank();

  const auto parameters = Teuchos::parameterList();
  parameters->set("Convergence Tolerance", 1e-10).set("Implicit Residual Scaling", "Norm of RHS");
  parameters->sublist("Preconditioner")
      .set("Type", "MueLu")
      .sublist("Parameters")
      .set("coarse: max size", 600)
      .set("coarse: type", "RELAXATION");
  Belos::ESRPCGSolMgr<double, ESR::MultiVector, ESR::Operator> solver(Teuchos::null, parameters);
  const auto saboteur = std::make_shared<Saboteur>();
  solver.addObserver(saboteur);
  solver.setContext(context);

  // All that the loop needs in order to go on from the start of a solve.
  int step = 0;
  Teuchos::RCP<Vector> before;  // the field at the last step
  Teuchos::RCP<Vector> guess;   // at this one, as the matrix has it
  Teuchos::RCP<Vector> u;       // what the solve makes of that
  context->keep("step", step);
  context->keep("before", before);
  context->keep("guess", guess);
  context->keep("u", u);

  context->run([&] {
    if (!context->restore()) {
      step = 0;
      before = rcp(new Vector(rcp(new ESR::Map(Plate::side * Plate::side, 0, context->comm()))));
      u = rcp(new Vector(before->getMap()));
    }
    std::optional<Plate> plate;
    for (int pass = 1; step < options.steps; ++pass) {
      if (!context->joinedSolve()) {
        if (context->changed()) plate.emplace(u->getMap());
        if (launchRank == options.killInAssembly && step == 9) std::raise(SIGKILL);
        saboteur->armed = (launchRank == options.killInSolve && step == 4) ||
                          (pass == options.killAllInPass && step == 2);
        guess = rcp(new Vector(*u, Teuchos::Copy));
        const auto [matrix, rhs] = plate->assemble(*before, *guess);
        const auto problem = rcp(new ESR::LinearProblem(matrix, u, rhs));
        problem->setProblem();
        solver.setProblem(problem);
        solver.solve();
      }
      if (!solver.lastOutcome().converged) throw ESR::Error("a solve has not converged");
      printTrueResidual(*solver.lastOutcome().problem, *u);
      guess->update(1, *u, -1);
      if (guess->normInf() > 1e-3) continue;
      before->assign(*u);
      if (context->comm()->getRank() == 0) std::cout << "step " << step << " done\n" << std::flush;
      ++step;
      pass = 0;
    }
    write(*u, options.out);
  });
}

}  // namespace

int main(int argc, char** argv) try {
  const Tpetra::ScopeGuard scope(&argc, &argv);
  Options options;
  Teuchos::CommandLineProcessor line;
  line.setOption("steps", &options.steps, "in time");
  line.setOption("spares", &options.spares, "ranks that wait to replace dead ones");
  line.setOption("kill-in-solve", &options.killInSolve, "a rank that dies in step 4");
  line.setOption("kill-in-assembly", &options.killInAssembly, "a rank that dies in step 9");
  line.setOption("kill-all-in-pass", &options.killAllInPass, "of the inner loop of step 2");
  line.setOption("pool", &options.pool, "a directory from which the same command goes on");
  line.setOption("snapshots", &options.snapshots, "a shared one, for other nodes; needs --pool");
  line.setOption("out", &options.out, "a file for the last field");
  line.parse(argc, argv);
  simulate(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
