#include "filecache/CacheError.hpp"

#include <system_error>

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "storage/File.hpp"

namespace ESR::Cache {
namespace {

int classOfErrno(int number) {
  switch (number) {
    case ENOSPC:
    case EFBIG:
      return MPI_ERR_NO_SPACE;
    case EDQUOT:
      return MPI_ERR_QUOTA;
    case EACCES:
    case EPERM:
    case EROFS:
      return MPI_ERR_ACCESS;
    default:
      return MPI_ERR_IO;
  }
}

int classOf(const std::exception& error) {
  if (const auto* own = dynamic_cast<const CacheError*>(&error)) return own->errorClass;
  if (const auto* system = dynamic_cast<const SystemError*>(&error))
    return classOfErrno(system->number);
  if (const auto* system = dynamic_cast<const std::system_error*>(&error))
    return classOfErrno(system->code().value());
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? MPI_ERR_NO_MEM : MPI_ERR_IO;
}

}  // namespace

CacheError asCacheError(const std::exception& error, const std::string& context) {
  return CacheError(classOf(error), context.empty() ? error.what() : context + ": " + error.what());
}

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
    errorClass = classOf(error);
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
