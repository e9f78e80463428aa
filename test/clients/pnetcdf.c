/* The grid in PnetCDF, as a variable with a record for each step. */
#include <pnetcdf.h>

#include "Grid.h"

static struct Grid grid;

static void check(int code) {
  require(code == NC_NOERR, ncmpi_strerror(code));
}

static void transfer(int file, int step, int writes) {
  const MPI_Offset start[] = {step, 0, grid.rank};
  const MPI_Offset stride[] = {1, 1, grid.ranks};
  const MPI_Offset count[] = {1, rows, ownColumns};
  fill(&grid, writes ? step : -1);
  if (step == 1) {
    /* For this mode each rank opens the file once more, alone. */
    check(ncmpi_begin_indep_data(file));
    check(writes ? ncmpi_put_vars_double(file, 0, start, count, stride, grid.values)
                 : ncmpi_get_vars_double(file, 0, start, count, stride, grid.values));
    check(ncmpi_end_indep_data(file));
  } else {
    check(writes ? ncmpi_put_vars_double_all(file, 0, start, count, stride, grid.values)
                 : ncmpi_get_vars_double_all(file, 0, start, count, stride, grid.values));
  }
  verify(&grid, step);
}

static int create(const char* path) {
  int file = 0;
  int dimensions[3];
  int variable = 0;
  check(ncmpi_create(MPI_COMM_WORLD, path, NC_CLOBBER | NC_64BIT_DATA, MPI_INFO_NULL, &file));
  check(ncmpi_def_dim(file, "step", NC_UNLIMITED, &dimensions[0]));
  check(ncmpi_def_dim(file, "row", rows, &dimensions[1]));
  check(ncmpi_def_dim(file, "column", (MPI_Offset)ownColumns * grid.ranks, &dimensions[2]));
  check(ncmpi_def_var(file, "grid", NC_DOUBLE, 3, dimensions, &variable));
  check(ncmpi_enddef(file));
  /* ncmpi_open reads the first bytes without MPI, so the file itself must have them. */
  check(ncmpi_sync(file));
  return file;
}

int main(int argc, char** argv) {
  begin(&grid);
  require(argc == 3, "the arguments");
  const int writes = strcmp(argv[2], "read") != 0;
  int file = writes ? create(argv[1]) : 0;
  if (!writes) check(ncmpi_open(MPI_COMM_WORLD, argv[1], NC_NOWRITE, MPI_INFO_NULL, &file));
  for (int step = 0; step < steps; ++step) transfer(file, step, writes);
  dieIfAsked(argv[2]);
  check(ncmpi_close(file));
  end(&grid, argv[2]);
  return 0;
}
