// Shows a hang in Open MPI 5.0.7 with MPI alone:
//
//   mpirun -n 4 --oversubscribe --with-ft ulfm --mca async_mpi_finalize 1 agree_with_a_slow_root
//
// In the agreement's binary tree, rank 3 is below rank 1. That passes both votes on and dies, so
// rank 3 turns to rank 0. Rank 0 decides before it knows of the death, and answers only its own
// children. With "--mca coll_ftagree_era_topology 3", a star, all three survivors finish.
#include <mpi.h>
// It needs mpi.h first.
#include <mpi-ext.h>
#include <unistd.h>

#include <cstdio>

int main() {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) usleep(1000000);
  if (rank == 2) usleep(600000);
  if (rank == 1) ualarm(200000, 0);  // which ends it
  int flag = 1;
  MPIX_Comm_agree(MPI_COMM_WORLD, &flag);
  std::printf("rank %d has agreed\n", rank);
  std::fflush(stdout);
  MPIX_Comm_agree(MPI_COMM_WORLD, &flag);
  MPI_Finalize();
}
