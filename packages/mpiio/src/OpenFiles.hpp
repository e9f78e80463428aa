// The open files of this process.
#pragma once

#include "ESR_Errors.hpp"
#include "Handle.hpp"
#include "Reporting.hpp"

namespace ESR::Cache::OpenFiles {

// The handle is null without a cache. MPI_Finalize closes the caches of those that are left.
void add(MPI_File file, const std::string& path, bool writes, std::shared_ptr<Handle> handle);
void remove(MPI_File file);
// Null for a file without a cache.
std::shared_ptr<Handle> find(MPI_File file);

// The cache that this process has of a file, under any of its names, or null.
std::shared_ptr<FileCache> cacheOf(const std::string& path);
// Whether this process has it open for writes that go to the file itself.
bool hasUncachedWriter(const std::string& path);

// Has MPI make the call if the file has no cache. Returns the error code.
template <class Plain, class Cached>
int dispatch(MPI_File file, const Plain& plain, const Cached& cached) {
  const std::shared_ptr<Handle> handle = find(file);
  if (!handle) return plain();
  try {
    cached(*handle);
    return MPI_SUCCESS;
  } catch (const ProcessFailure&) {
    handle->abandon();
    return reportError(file);
  } catch (const std::exception&) {
    return reportError(file);
  }
}

}  // namespace ESR::Cache::OpenFiles
