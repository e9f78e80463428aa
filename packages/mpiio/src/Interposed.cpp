// MPI's functions that concern a file as a whole. Accesses.cpp has those that read and write.
#include <cstdlib>
#include <cstring>

#include "Hints.hpp"
#include "OpenFiles.hpp"
#include "Opening.hpp"
#include "comm/Evidence.hpp"

namespace {

using namespace ESR::Cache;

bool isLaunchedOnOneNode() {
  const char* all = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  return all != nullptr && here != nullptr && std::strcmp(all, here) == 0;
}

// Whether a file will be cached is not known yet, and the nodes would then need their threads.
int initialise(int* count, char*** arguments, std::optional<int> level, int* provided) {
  if (!isLaunchedOnOneNode()) level = MPI_THREAD_MULTIPLE;
  const int code =
      level ? PMPI_Init_thread(count, arguments, *level, provided) : PMPI_Init(count, arguments);
  if (code == MPI_SUCCESS) ESR::Evidence::watchForFinalize();
  return code;
}

// For a call that MPI makes first, with or without a cache.
template <class Follow>
int afterMpi(int code, MPI_File file, const Follow& follow) {
  return code != MPI_SUCCESS ? code : OpenFiles::dispatch(file, [] { return MPI_SUCCESS; }, follow);
}

template <class Call>
int passOnWithAll(MPI_File file, Direction direction, const Call& call) {
  return OpenFiles::dispatch(file, call, [&](Handle& handle) {
    handle.passOn(direction, true, [&](MPI_Status* /*status*/) { return call(); });
  });
}

}  // namespace

extern "C" {

int MPI_Init(int* count, char*** arguments) {
  int provided = 0;
  return initialise(count, arguments, std::nullopt, &provided);
}

int MPI_Init_thread(int* count, char*** arguments, int required, int* provided) {
  return initialise(count, arguments, required, provided);
}

int MPI_File_open(MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* file) {
  return openFile(comm, name, mode, info, file);
}

int MPI_File_close(MPI_File* file) {
  return closeFile(file);
}

int MPI_File_delete(const char* name, MPI_Info info) {
  return deleteFile(name, info);
}

int MPI_File_sync(MPI_File file) {
  return OpenFiles::dispatch(
      file, [&] { return PMPI_File_sync(file); }, [](Handle& handle) { handle.sync(); });
}

int MPI_File_set_size(MPI_File file, MPI_Offset size) {
  return passOnWithAll(file, Direction::Write, [&] { return PMPI_File_set_size(file, size); });
}

int MPI_File_preallocate(MPI_File file, MPI_Offset size) {
  return passOnWithAll(file, Direction::Write, [&] { return PMPI_File_preallocate(file, size); });
}

int MPI_File_get_size(MPI_File file, MPI_Offset* size) {
  return afterMpi(PMPI_File_get_size(file, size), file,
                  [&](Handle& handle) { *size = handle.size(); });
}

int MPI_File_get_info(MPI_File file, MPI_Info* info) {
  return afterMpi(PMPI_File_get_info(file, info), file, [&](Handle& handle) {
    if (!handle.settings().directory.empty()) addHints(*info, handle.settings());
  });
}

int MPI_File_set_view(MPI_File file, MPI_Offset displacement, MPI_Datatype element,
                      MPI_Datatype tile, const char* representation, MPI_Info info) {
  return afterMpi(
      PMPI_File_set_view(file, displacement, element, tile, representation, info), file,
      [&](Handle& handle) { handle.setView({displacement, element, tile, representation}); });
}

int MPI_File_set_atomicity(MPI_File file, int flag) {
  return afterMpi(PMPI_File_set_atomicity(file, flag), file,
                  [&](Handle& handle) { handle.setAtomicity(flag != 0); });
}

int MPI_File_seek(MPI_File file, MPI_Offset offset, int whence) {
  return OpenFiles::dispatch(
      file, [&] { return PMPI_File_seek(file, offset, whence); },
      [&](Handle& handle) { handle.seek(offset, whence); });
}

int MPI_File_get_position(MPI_File file, MPI_Offset* offset) {
  return afterMpi(PMPI_File_get_position(file, offset), file,
                  [&](Handle& handle) { *offset = handle.position(); });
}

int MPI_File_seek_shared(MPI_File file, MPI_Offset offset, int whence) {
  const auto call = [&] { return PMPI_File_seek_shared(file, offset, whence); };
  return whence == MPI_SEEK_END ? passOnWithAll(file, Direction::Read, call) : call();
}

}  // extern "C"
