/* usage: history FILE STEPS [STEP_TO_DIE_AT]
 *
 * Each rank adds one small record to a file at each step, and a later run goes on where the file
 * ends. It is plain MPI-IO, and never syncs. With ESR_CACHE_DIRECTORY set, each record is as safe
 * as if it did.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

struct Record {
  long long step; /* from 1 on */
  double population;
};

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (argc < 3) {
    if (rank == 0) fputs("usage: history FILE STEPS [STEP_TO_DIE_AT]\n", stderr);
    MPI_Finalize();
    return 2;
  }
  const long long steps = strtoll(argv[2], NULL, 10);
  const long long fatalStep = argc > 3 ? strtoll(argv[3], NULL, 10) : -1;

  MPI_File file = MPI_FILE_NULL;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
  /* Each rank sees its own records. */
  MPI_Datatype record = MPI_DATATYPE_NULL;
  MPI_Datatype spaced = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(struct Record), MPI_BYTE, &record);
  MPI_Type_create_resized(record, 0, ranks * (MPI_Aint)sizeof(struct Record), &spaced);
  MPI_Type_commit(&record);
  MPI_Type_commit(&spaced);
  MPI_File_set_view(file, rank * (MPI_Offset)sizeof(struct Record), record, spaced, "native",
                    MPI_INFO_NULL);

  struct Record last = {0, (rank + 1.0) / (ranks + 2.0)};
  for (int found = 1; found;) {
    struct Record next = {0, 0};
    MPI_File_read_at(file, last.step, &next, 1, record, MPI_STATUS_IGNORE);
    found = next.step == last.step + 1;
    if (found) last = next;
  }
  if (rank == 0) printf("found %lld steps\n", last.step);
  fflush(stdout);

  while (last.step < steps) {
    if (last.step == fatalStep) {
      MPI_Barrier(MPI_COMM_WORLD);
      raise(SIGKILL);
    }
    last.population *= 3.7 * (1 - last.population);
    MPI_File_write_at(file, last.step++, &last, 1, record, MPI_STATUS_IGNORE);
  }
  MPI_File_close(&file);
  MPI_Type_free(&spaced);
  MPI_Type_free(&record);
  MPI_Finalize();
  return 0;
}
