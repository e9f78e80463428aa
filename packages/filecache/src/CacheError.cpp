#include "filecache/CacheError.hpp"

#include <system_error>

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

}  // namespace ESR::Cache
