#include "filecache/Together.hpp"

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"

namespace ESR::Cache {

bool leads(MPI_Comm comm) {
  return comm == MPI_COMM_NULL || rankIn(comm) == 0;
}

void together(MPI_Comm comm, const std::function<void()>& step) {
  int errorClass = MPI_SUCCESS;
  std::string text;
  try {
    step();
  } catch (const ProcessFailure&) {
    throw;
  } catch (const std::exception& error) {
    errorClass = asCacheError(error).errorClass;
    text = error.what();
  }
  if (comm != MPI_COMM_NULL) {
    if (const std::optional<int> first = firstRankWhere(comm, errorClass != MPI_SUCCESS)) {
      errorClass = broadcast(comm, *first, errorClass);
      text = broadcast(comm, *first, text);
    }
  }
  if (errorClass == MPI_SUCCESS) return;
  CacheError error(errorClass, text);
  error.isPrintedHere = leads(comm);
  throw std::move(error);
}

}  // namespace ESR::Cache
