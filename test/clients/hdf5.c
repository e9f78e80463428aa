/* The grid in parallel HDF5: chunked and growing, and the last step contiguous. */
#include <hdf5.h>

#include "Grid.h"

static struct Grid grid;

static hid_t checked(hid_t result) {
  require(result >= 0, "a call of HDF5");
  return result;
}

static void transfer(hid_t set, int place, int step, int writes) {
  const hsize_t start[] = {place, 0, grid.rank};
  const hsize_t stride[] = {1, 1, grid.ranks};
  const hsize_t count[] = {1, rows, ownColumns};
  const hid_t inFile = checked(H5Dget_space(set));
  const hid_t inMemory = checked(H5Screate_simple(3, count, NULL));
  const hid_t how = checked(H5Pcreate(H5P_DATASET_XFER));
  checked(H5Sselect_hyperslab(inFile, H5S_SELECT_SET, start, stride, count, NULL));
  checked(H5Pset_dxpl_mpio(how, step == 1 ? H5FD_MPIO_INDEPENDENT : H5FD_MPIO_COLLECTIVE));
  fill(&grid, writes ? step : -1);
  checked(writes ? H5Dwrite(set, H5T_NATIVE_DOUBLE, inMemory, inFile, how, grid.values)
                 : H5Dread(set, H5T_NATIVE_DOUBLE, inMemory, inFile, how, grid.values));
  verify(&grid, step);
  H5Pclose(how);
  H5Sclose(inMemory);
  H5Sclose(inFile);
}

static hid_t createSet(hid_t file, const char* name, int grows) {
  const hsize_t size[] = {1, rows, (hsize_t)ownColumns * grid.ranks};
  const hsize_t most[] = {grows ? H5S_UNLIMITED : 1, size[1], size[2]};
  const hsize_t chunk[] = {1, 64, 100};
  const hid_t layout = checked(H5Pcreate(H5P_DATASET_CREATE));
  /* So that two runs give the same bytes. */
  checked(H5Pset_obj_track_times(layout, 0));
  if (grows) checked(H5Pset_chunk(layout, 3, chunk));
  return checked(H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, H5Screate_simple(3, size, most),
                            H5P_DEFAULT, layout, H5P_DEFAULT));
}

int main(int argc, char** argv) {
  begin(&grid);
  require(argc == 3, "the arguments");
  const int writes = strcmp(argv[2], "read") != 0;
  const hid_t access = checked(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
  const hid_t file = checked(writes ? H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access)
                                    : H5Fopen(argv[1], H5F_ACC_RDONLY, access));
  const hid_t growing =
      writes ? createSet(file, "growing", 1) : checked(H5Dopen2(file, "growing", H5P_DEFAULT));
  const hid_t last =
      writes ? createSet(file, "last", 0) : checked(H5Dopen2(file, "last", H5P_DEFAULT));
  for (int step = 0; step < steps - 1; ++step) {
    const hsize_t size[] = {step + 1, rows, (hsize_t)ownColumns * grid.ranks};
    if (writes) checked(H5Dset_extent(growing, size));
    transfer(growing, step, step, writes);
  }
  /* HDF5 keeps what describes the file in its own memory until then. */
  if (writes) checked(H5Fflush(file, H5F_SCOPE_GLOBAL));
  transfer(last, 0, steps - 1, writes);
  dieIfAsked(argv[2]);
  checked(H5Dclose(last));
  checked(H5Dclose(growing));
  checked(H5Fclose(file));
  end(&grid, argv[2]);
  return 0;
}
