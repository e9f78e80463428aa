#include "OpenFiles.hpp"

#include <sys/stat.h>

#include <list>

namespace ESR::Cache::OpenFiles {
namespace {

using FileId = std::pair<dev_t, ino_t>;

struct Entry {
  MPI_File file;
  std::optional<FileId> id;
  bool writes;
  std::shared_ptr<Handle> handle;
};

struct Table {
  std::mutex mutex;
  std::list<Entry> entries;  // the newest first
};

// Never destroyed: at an exit without MPI_Finalize the caches stay as after a crash.
Table& table() {
  static auto* const all = new Table;
  return *all;
}

std::optional<FileId> idOf(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

std::list<Entry> allEntries() {
  const std::lock_guard lock(table().mutex);
  return table().entries;
}

std::list<Entry> entriesOf(const std::string& path) {
  std::list<Entry> entries = allEntries();
  const std::optional<FileId> id = entries.empty() ? std::nullopt : idOf(path);
  entries.remove_if([&](const Entry& entry) { return !id || entry.id != id; });
  return entries;
}

// The handles stay, and pass their calls on, since a library may close its files later still.
int closeCaches(MPI_Comm /*comm*/, int /*key*/, void* /*value*/, void* /*extra*/) {
  for (const Entry& entry : allEntries()) {
    dispatch(entry.file, [] { return MPI_SUCCESS; }, [](Handle& handle) { handle.close(); });
  }
  return MPI_SUCCESS;
}

}  // namespace

void add(MPI_File file, const std::string& path, bool writes, std::shared_ptr<Handle> handle) {
  static std::once_flag once;
  std::call_once(once, [] {
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, closeCaches, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  });
  const std::lock_guard lock(table().mutex);
  table().entries.push_front({file, idOf(path), writes, std::move(handle)});
}

void remove(MPI_File file) {
  const std::lock_guard lock(table().mutex);
  table().entries.remove_if([&](const Entry& entry) { return entry.file == file; });
}

std::shared_ptr<Handle> find(MPI_File file) {
  const std::lock_guard lock(table().mutex);
  for (const Entry& entry : table().entries) {
    if (entry.file == file) return entry.handle;
  }
  return nullptr;
}

std::shared_ptr<FileCache> cacheOf(const std::string& path) {
  for (const Entry& entry : entriesOf(path)) {
    if (entry.handle && entry.handle->cache()->isUsable()) return entry.handle->cache();
  }
  return nullptr;
}

bool hasUncachedWriter(const std::string& path) {
  const std::list<Entry> entries = entriesOf(path);
  return std::any_of(entries.begin(), entries.end(), [](const Entry& entry) {
    return entry.writes && (!entry.handle || entry.handle->cache()->hasEnded());
  });
}

}  // namespace ESR::Cache::OpenFiles
