/* What the programs beside this file share. usage: PROGRAM FILE write|die|read
 *
 * Each rank has every so-manyth column of a grid, which is written for some steps. `die` writes
 * too, and kills all ranks in place of closing the file.
 */
#pragma once

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { steps = 4, rows = 70, ownColumns = 211 };

struct Grid {
  int rank;
  int ranks;
  double values[rows * ownColumns];
};

static inline void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 9);
}

static inline void begin(struct Grid* grid) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &grid->rank);
  MPI_Comm_size(MPI_COMM_WORLD, &grid->ranks);
}

static inline double valueAt(const struct Grid* grid, int step, int index) {
  return 1 + step + 10.0 * (index * grid->ranks + grid->rank);
}

static inline void fill(struct Grid* grid, int step) {
  for (int i = 0; i < rows * ownColumns; ++i) grid->values[i] = valueAt(grid, step, i);
}

static inline void verify(const struct Grid* grid, int step) {
  for (int i = 0; i < rows * ownColumns; ++i)
    require(grid->values[i] == valueAt(grid, step, i), "a value");
}

static inline void dieIfAsked(const char* mode) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (strcmp(mode, "die") == 0) raise(SIGKILL);
}

static inline void end(const struct Grid* grid, const char* mode) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (grid->rank == 0) printf("%s: done\n", mode);
  MPI_Finalize();
}
