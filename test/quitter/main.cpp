// Implicit steps of heat on a line, in which one rank may exit, abort or throw. It tells what
// happened through files in --folder, which no early end of the job can cut off:
//
//     quit       the rank is about to do it
//     threw-R    Context::run() threw on rank R
//     result     the step that this job began with, and then the last field
#include <BelosESRPCGSolMgr.hpp>
#include <Teuchos_CommandLineProcessor.hpp>
#include <Tpetra_Core.hpp>
#include <fstream>
#include <iomanip>

namespace {

using Teuchos::RCP;
using Teuchos::rcp;
using Vector = Tpetra::Vector<double>;

constexpr int points = 300;
constexpr int steps = 6;

struct Options {
  std::string folder = ".";
  std::string medium;  // of the pools; empty for none
  int spares = 0;
  int storageRanks = 0;
  std::string how;
  std::string place;
  int rank = -1;
  int step = 0;
  int iteration = 1;
  int status = 1;
};

class Quitter final : public ESR::Observer {
 public:
  Quitter(const Options& options, int rank, const int& step)
      : options_(options), rank_(rank), step_(step) {}

  void at(const std::string& place) const {
    if (rank_ != options_.rank || step_ != options_.step || place != options_.place) return;
    std::ofstream(options_.folder + "/quit").flush();
    if (options_.how == "exit") std::exit(options_.status);
    if (options_.how == "abort") MPI_Abort(MPI_COMM_WORLD, options_.status);
    if (options_.how == "esr-error") throw ESR::Error("this rank gives up");
    throw std::runtime_error("this rank gives up");
  }

  void iterated(const ESR::Progress& progress) override {
    if (progress.iteration == options_.iteration) at("iteration");
  }

 private:
  const Options& options_;
  int rank_;
  const int& step_;
};

Teuchos::ParameterList resilienceFor(const Options& options) {
  Teuchos::ParameterList resilience;
  resilience.set("Spare Ranks", options.spares).set("Period", 5);
  if (options.medium.empty()) return resilience;
  resilience.set("Storage Ranks", options.storageRanks);
  resilience.set("Policy", options.storageRanks > 0 ? "Remote NVRAM" : "Local NVRAM");
  resilience.sublist("NVRAM").set("Directory", options.folder + "/pools");
  resilience.sublist("NVRAM").set("Medium", options.medium);
  return resilience;
}

// (3 I - neighbours) x = u + row % 7
RCP<ESR::LinearProblem> assemble(const Vector& u, const RCP<Vector>& x, const Quitter& quitter) {
  const auto matrix = rcp(new ESR::CrsMatrix(u.getMap(), 3));
  const auto b = rcp(new Vector(u, Teuchos::Copy));
  for (ESR::GlobalOrdinal row = 0; row < points; ++row) {
    if (!u.getMap()->isNodeGlobalElement(row)) continue;
    b->sumIntoGlobalValue(row, static_cast<double>(row % 7));
    for (const ESR::GlobalOrdinal column : {row - 1, row, row + 1}) {
      const double value = column == row ? 3 : -1;
      if (column >= 0 && column < points) matrix->insertGlobalValues(row, 1, &value, &column);
    }
  }
  quitter.at("assembly");
  matrix->fillComplete();
  auto problem = rcp(new ESR::LinearProblem(matrix, x, b));
  problem->setProblem();
  return problem;
}

// Empty on all ranks but the first.
std::vector<double> gather(const Vector& u) {
  const auto comm = u.getMap()->getComm();
  Vector whole(rcp(new ESR::Map(points, comm->getRank() == 0 ? points : 0, 0, comm)));
  whole.doImport(u, Tpetra::Import<>(u.getMap(), whole.getMap()), Tpetra::INSERT);
  const auto values = whole.getData();
  return {values.begin(), values.end()};
}

void simulate(const Options& options, int launchRank) {
  const auto context = rcp(new ESR::Context(MPI_COMM_WORLD, resilienceFor(options)));
  int step = 0;
  RCP<Vector> u;
  RCP<Vector> x;
  context->keep("step", step);
  context->keep("u", u);
  context->keep("x", x);
  const auto parameters = Teuchos::parameterList();
  parameters->set("Convergence Tolerance", 1e-12).set("Implicit Residual Scaling", "Norm of RHS");
  Belos::ESRPCGSolMgr<double, ESR::MultiVector, ESR::Operator> solver(Teuchos::null, parameters);
  const auto quitter = std::make_shared<Quitter>(options, launchRank, step);
  solver.addObserver(quitter);
  solver.setContext(context);

  int firstStep = -1;
  std::vector<double> field;
  context->run([&] {
    quitter->at("start");
    if (context->restore()) {
      firstStep = step;
    } else {
      u = rcp(new Vector(rcp(new ESR::Map(points, 0, context->comm()))));
      x = rcp(new Vector(u->getMap()));
    }
    for (; step < steps; ++step) {
      if (!context->joinedSolve()) {
        solver.setProblem(assemble(*u, x, *quitter));
        quitter->at("before-solve");
        solver.solve();
      }
      quitter->at("after-solve");
      u->assign(*x);
    }
    field = gather(*u);
    quitter->at("end");
  });
  if (field.empty()) return;
  std::ofstream file(options.folder + "/result");
  file << firstStep << '\n' << std::setprecision(17);
  for (const double value : field) file << value << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const Tpetra::ScopeGuard scope(&argc, &argv);
  Options options;
  Teuchos::CommandLineProcessor line;
  line.setOption("folder", &options.folder, "for the pools and the files that tell what happened");
  line.setOption("medium", &options.medium, "PMDK or File, for an NVRAM policy");
  line.setOption("spares", &options.spares, "as the parameter");
  line.setOption("storage-ranks", &options.storageRanks, "likewise, and makes the policy remote");
  line.setOption("how", &options.how, "exit, abort, esr-error or runtime-error");
  line.setOption("place", &options.place, "start, assembly, iteration, before-solve, ..., end");
  line.setOption("rank", &options.rank, "that quits");
  line.setOption("step", &options.step, "in which it does");
  line.setOption("iteration", &options.iteration, "likewise");
  line.setOption("status", &options.status, "of exit() or MPI_Abort()");
  line.parse(argc, argv);
  const int rank = Tpetra::getDefaultComm()->getRank();
  try {
    simulate(options, rank);
  } catch (const std::exception& error) {
    // The status stays 0, as mpirun would end the ranks that have not written their file yet.
    std::ofstream(options.folder + "/threw-" + std::to_string(rank)) << error.what() << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
