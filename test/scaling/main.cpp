// usage: scaling Copies|Parity one|all [DIRECTORY]
//
// A commit and a few iterations with the same rows on each rank, until one rank dies or all do.
// Each rank prints "PHASE MESSAGES BYTES FILES HEAP" for each phase that it has ended.
#include <malloc.h>

#include <BelosESRPCGSolMgr.hpp>
#include <Tpetra_Core.hpp>
#include <csignal>
#include <cstdio>

#include "comm/Bulk.hpp"
#include "counters.h"

namespace {

using Teuchos::RCP;
using Teuchos::rcp;
using Vector = Tpetra::Vector<double>;

constexpr int side = 64;
constexpr int period = 5;
std::size_t mostHeap = 0;
std::size_t heapAtStart = 0;

void beginPhase() {
  counts = {};
  mostHeap = 0;
}

void endPhase(const char* name) {
  std::printf("%s %lld %lld %lld %zu\n", name, counts.messages, counts.bytes, counts.files,
              mostHeap - std::min(mostHeap, heapAtStart));
  std::fflush(stdout);
}

class Phases final : public ESR::Observer {
 public:
  explicit Phases(bool dies) : dies_(dies) {}

  void started(const ESR::Progress& now) override {
    endPhase(now.iteration == 0 ? "start" : "resume");
    first_ = now.iteration;
  }
  void iterated(const ESR::Progress& now) override {
    const int done = now.iteration - first_;
    if (!failed_ && done == 2) beginPhase();
    if (!failed_ && done == 2 + period) endPhase("generation");
    if (dies_ && done == 3 + period) std::raise(SIGKILL);
  }
  void entered(ESR::Step step) override {
    // Else those that hear of the first deaths too early would adopt everyone's rows.
    if (step == ESR::Step::Revoke && dies_) std::raise(SIGKILL);
    if (step == ESR::Step::Revoke && !std::exchange(failed_, true)) beginPhase();
  }
  void recovered(const ESR::Progress& /*now*/, const ESR::Recovery& /*recovery*/) override {
    endPhase("recovery");
  }

 private:
  bool dies_;
  bool failed_ = false;
  int first_ = 0;
};

// The five-point Laplacian on a strip, of which each rank has a square.
RCP<ESR::LinearProblem> assemble(const RCP<Vector>& x) {
  const auto map = x->getMap();
  const auto matrix = rcp(new ESR::CrsMatrix(map, 5));
  for (auto row = map->getMinGlobalIndex(); row <= map->getMaxGlobalIndex(); ++row) {
    for (const ESR::GlobalOrdinal column : {row - side, row - 1, row, row + 1, row + side}) {
      const double value = column == row ? 4 : -1;
      if (column >= 0 && column <= map->getMaxAllGlobalIndex())
        matrix->insertGlobalValues(row, 1, &value, &column);
    }
  }
  matrix->fillComplete();
  const auto b = rcp(new Vector(map));
  b->putScalar(1);
  auto problem = rcp(new ESR::LinearProblem(matrix, x, b));
  problem->setProblem();
  return problem;
}

void measure(const std::vector<std::string>& words, int rank) {
  Teuchos::ParameterList resilience;
  resilience.set("Redundancy", words.at(1)).set("Period", period).set("Protected State", "Full");
  if (words.size() > 3) {
    Teuchos::ParameterList& nvram = resilience.set("Policy", "Local NVRAM").sublist("NVRAM");
    nvram.set("Directory", words[3] + "/pools").set("Medium", "File").set("Mirrors", 1);
    nvram.set("Snapshot Directory", words[3] + "/snapshots").set("Snapshot Period", period);
  }
  const auto context = rcp(new ESR::Context(MPI_COMM_WORLD, resilience));
  RCP<Vector> x;
  context->keep("x", x);
  const auto parameters = Teuchos::parameterList();
  parameters->set("Maximum Iterations", 4 * period);
  Belos::ESRPCGSolMgr<double, ESR::MultiVector, ESR::Operator> solver(Teuchos::null, parameters);
  solver.addObserver(std::make_shared<Phases>(words.at(2) == "all" || rank == 1));
  solver.setContext(context);
  context->run([&] {
    beginPhase();
    if (context->restore()) {
      endPhase("restore");
    } else {
      const auto rows =
          static_cast<Tpetra::global_size_t>(context->comm()->getSize()) * side * side;
      x = rcp(new Vector(rcp(new ESR::Map(rows, 0, context->comm()))));
      beginPhase();
      context->commit();
      endPhase("commit");
    }
    solver.setProblem(assemble(x));
    beginPhase();
    solver.solve();
  });
}

}  // namespace

void sampleHeap() {
  const struct mallinfo2 heap = mallinfo2();
  mostHeap = std::max(mostHeap, heap.uordblks + heap.hblkhd + ESR::bulkBytesResident());
}

int main(int argc, char** argv) try {
  const Tpetra::ScopeGuard scope(&argc, &argv);
  const int rank = Tpetra::getDefaultComm()->getRank();
  sampleHeap();
  heapAtStart = mostHeap;
  measure({argv, argv + argc}, rank);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
