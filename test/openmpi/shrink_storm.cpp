// Shows the faults of Open MPI's own recovery calls, with nothing of ESR.
//
//     mpirun --with-ft ulfm --oversubscribe -n 7 shrink_storm SEED
//
// All ranks agree, shrink and duplicate in a loop, while three are killed by timers. A correct MPI
// ends with four lines of "survived". A rank that is stuck prints the call that it is in.
#include <mpi.h>
// The extensions need mpi.h first.
#include <mpi-ext.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>

namespace {

constexpr int victims = 3;
const char* volatile call = "";

void reportStuck(int /*signal*/) {
  const char* text = call;
  _exit(write(STDOUT_FILENO, text, std::strlen(text)) < 0 ? 2 : 1);
}

int sizeOf(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm comm = MPI_COMM_WORLD;
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  const int survivors = sizeOf(comm) - victims;
  MPI_Barrier(comm);

  const bool victim = rank % 2 == 0 && rank < 2 * victims;
  std::mt19937 random(std::strtoul(argc > 1 ? argv[1] : "1", nullptr, 10) * 100 + rank);
  const itimerval timer{{}, {victim ? 0 : 5, static_cast<suseconds_t>(10000 + random() % 50000)}};
  std::signal(SIGALRM, victim ? [](int /*signal*/) { std::raise(SIGKILL); } : reportStuck);
  setitimer(ITIMER_REAL, &timer, nullptr);

  while (sizeOf(comm) > survivors) {
    MPI_Comm copy = MPI_COMM_NULL;
    call = "stuck in MPI_Comm_dup\n";
    int fine = MPI_Comm_dup(comm, &copy) == MPI_SUCCESS ? 1 : 0;
    if (fine == 0) MPIX_Comm_revoke(comm);
    call = "stuck in MPIX_Comm_agree\n";
    MPIX_Comm_agree(comm, &fine);
    call = "stuck in MPIX_Comm_shrink\n";
    if (MPIX_Comm_shrink(comm, &comm) != MPI_SUCCESS) reportStuck(0);
  }
  std::puts("survived");
  std::fflush(stdout);
  call = "";
  MPI_Finalize();
}
