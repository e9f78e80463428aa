// Shows, with MPI alone, why esr-run sets mpi_add_procs_cutoff. Run it on 6 ranks, 2 to a host.
//
// Open MPI 5 takes a rank on another host for alive until it has first addressed that rank on the
// same communicator. An agreement then sends its vote to a rank whose death it has already been
// told of, and waits for ever.
#include <mpi.h>
// It needs mpi.h first.
#include <mpi-ext.h>

#include <csignal>
#include <cstdio>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm comm = MPI_COMM_NULL;
  MPIX_Comm_shrink(MPI_COMM_WORLD, &comm);
  int flag = 1;
  MPIX_Comm_agree(comm, &flag);
  if (rank < 2) std::raise(SIGKILL);

  for (int known = 0; known < 2;) {
    MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
    MPI_Group dead = MPI_GROUP_NULL;
    MPIX_Comm_get_failed(comm, &dead);
    MPI_Group_size(dead, &known);
    if (known > 0) MPI_Group_free(&dead);
  }
  MPIX_Comm_agree(comm, &flag);
  std::printf("rank %d has agreed\n", rank);
  std::fflush(stdout);
  MPI_Finalize();
}
