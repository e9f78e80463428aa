// One rank ends in the way that it is told to, while the others need it.
// usage: ending HOW WHERE
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "ESR_Job.hpp"

namespace {

const std::map<std::string, void (*)()> ways{
    {"nothing", [] {}},
    {"kill", [] { std::raise(SIGKILL); }},
    {"kill-after-a-child",
     [] {
       // NOLINTNEXTLINE(cert-env33-c): as an application calls a tool that is linked with ESR.
       if (std::system("ending; exit 0") == 0) std::raise(SIGKILL);
     }},
    {"abort", [] { MPI_Abort(MPI_COMM_WORLD, 7); }},
    // Fortran's MPI_ABORT makes this call.
    {"abort-self", [] { PMPI_Abort(MPI_COMM_SELF, 7); }},
    {"abort-with-0", [] { MPI_Abort(MPI_COMM_WORLD, 0); }},
    {"fatal", [] { MPI_Comm_call_errhandler(MPI_COMM_SELF, 7); }},
    {"exit", [] { std::exit(7); }},
    {"exit-with-0", [] { std::exit(0); }},
    {"exit-at-once", [] { _exit(7); }},
    {"throw", [] { throw std::runtime_error("a bad element"); }}};

// As most programs do, it leaves errors to the handler.
int countRanks(MPI_Comm comm) {
  int ranks = 1;
  MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm);
  return ranks;
}

void work(void (*end)(), const std::string& where) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const auto endIf = [&](const char* here) {
    if (where == here && rank == size - 1) end();
  };
  endIf("before-the-job");
  countRanks(MPI_COMM_WORLD);
  if (where == "and-give-up" || where == "and-hold-one") {
    if (rank == size - 1) end();
    // As Open MPI may hold it after a death at the end of MPI_Init.
    while (rank == 0 && where == "and-hold-one") pause();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    try {
      const ESR::Job job(MPI_COMM_WORLD);
    } catch (const ESR::UnrecoverableFailure&) {
      std::exit(3);
    }
  }
  ESR::Job job(MPI_COMM_WORLD, where == "on-a-spare" ? 1 : 0);
  endIf("on-a-spare");
  int ranks = 0;
  const bool worked = job.run([&] {
    endIf("in-run");
    while (where == "on-a-spare") countRanks(job.comm());
    ranks = countRanks(job.comm());
  });
  endIf("after-run");
  if (!worked) return;
  if (countRanks(job.comm()) == ranks && rank == 0) std::printf("finished on %d ranks\n", ranks);
  std::fflush(stdout);
  MPI_Barrier(job.comm());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return argc == 1 ? 0 : 2;
  const std::string where = argv[2];
  if (where == "before-mpi" && std::string(std::getenv("OMPI_COMM_WORLD_RANK")) == "1")
    ways.at(argv[1])();
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  // As Tpetra::ScopeGuard does.
  const std::shared_ptr<void> guard(nullptr, [&](void* /*nothing*/) {
    if (where != "without-finalize") MPI_Finalize();
  });
  work(ways.at(argv[1]), where);

  int levelNow = 0;
  MPI_Query_thread(&levelNow);
  if (levelNow != level) std::puts("the thread level has changed");
  if (std::signal(SIGPIPE, SIG_DFL) != SIG_DFL) std::puts("SIGPIPE has changed");
  return 0;
} catch (const std::exception& error) {
  std::printf("thrown: %s\n", error.what());
  return 1;
}
