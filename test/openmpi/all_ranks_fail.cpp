// Shows, with MPI alone, that `mpirun --with-ft ulfm` can deadlock after its last rank has gone.
// Run it on 5 ranks, three jobs at a time on 2 cores: 9 of 120 runs never ended.
#include <mpi.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Barrier(MPI_COMM_WORLD);
  _exit(7);
}
