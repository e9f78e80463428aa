#include "Reporting.hpp"

#include <cstdio>
#include <mutex>
#include <utility>

#include "ESR_Errors.hpp"
#include "comm/Ulfm.hpp"
#include "filecache/CacheError.hpp"

namespace ESR::Cache {
namespace {

thread_local bool handlerHasRun = false;

// A loop that ignores an error meets it again and again.
void printUnlessRepeated(const char* text) {
  static std::mutex mutex;
  static std::size_t last = 0;
  const std::lock_guard lock(mutex);
  const std::size_t hash = std::hash<std::string_view>()(text);
  if (*text != 0 && std::exchange(last, hash) != hash) std::fprintf(stderr, "ESR: %s\n", text);
}

int codeOfError() try { throw; } catch (const ProcessFailure&) {
  return Ulfm::codeOfDeath();
} catch (const CacheError& error) {
  if (error.isPrintedHere) printUnlessRepeated(error.what());
  return error.errorClass;
} catch (const std::exception& error) {
  printUnlessRepeated(error.what());
  return asCacheError(error).errorClass;
}

// Open MPI lets nobody call the handler of MPI_FILE_NULL, but does so when an open fails.
void callDefaultHandler() {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  PMPI_File_get_errhandler(MPI_FILE_NULL, &handler);
  MPI_File never = MPI_FILE_NULL;
  if (handler != MPI_ERRORS_RETURN)
    PMPI_File_open(MPI_COMM_SELF, "/dev/null/none", MPI_MODE_RDONLY, MPI_INFO_NULL, &never);
  MPI_Errhandler_free(&handler);
}

}  // namespace

void checkPassedOn(int errorCode) {
  if (errorCode == MPI_SUCCESS) return;
  handlerHasRun = true;
  if (Ulfm::isFailure(errorCode)) throw ProcessFailure();
  throw CacheError(errorCode);
}

int reportError(MPI_File file) {
  const int code = codeOfError();
  if (std::exchange(handlerHasRun, false)) return code;
  if (file == MPI_FILE_NULL) {
    callDefaultHandler();
  } else {
    PMPI_File_call_errhandler(file, code);
  }
  return code;
}

}  // namespace ESR::Cache
