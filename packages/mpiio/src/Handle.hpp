// What the library keeps beside an MPI_File that has a cache. MPI's own handle stays open: it
// checks and answers all that does not concern the file's bytes.
#pragma once

#include "View.hpp"
#include "filecache/FileCache.hpp"

namespace ESR::Cache {

enum class Direction { Read, Write };

struct Access {
  Direction direction;
  std::optional<MPI_Offset> offset;  // or the rank's own pointer
  const void* buffer;
  MPI_Count count;
  MPI_Datatype type;
};

// Errors are exceptions; see reportError().
class Handle {
 public:
  // The handle that has made the cache has its communicator, and closes it.
  Handle(MPI_File file, SharedComm comm, std::shared_ptr<FileCache> cache, Settings settings,
         bool madeCache);

  MPI_Comm comm() const { return *comm_; }
  const std::shared_ptr<FileCache>& cache() const { return cache_; }
  const Settings& settings() const { return settings_; }

  // Returns the bytes that it has moved.
  MPI_Count access(const Access& access);
  // Collective. Each rank makes its own access, but none before all have arrived or after one left.
  MPI_Count accessWithAll(const Access& access);

  // A split collective access is made when it begins, and ends collectively.
  void beginSplit(const std::function<MPI_Count()>& access);
  MPI_Count endSplit();

  // Has MPI make a call on the file itself, which then has all writes. Returns its status' bytes.
  MPI_Count passOn(Direction direction, bool isCollective,
                   const std::function<int(MPI_Status*)>& call);

  void setView(const View& view);
  void setAtomicity(bool isAtomic) { isAtomic_ = isAtomic; }
  void seek(MPI_Offset offset, int whence);
  MPI_Offset position() const { return pointer_ / view_.elementSize(); }
  MPI_Offset size();

  // These are collective.
  void sync();
  void close();

  // After a death.
  void abandon();

 private:
  void check(const Access& access) const;
  std::optional<MPI_Count> accessCache(const Access& access, std::int64_t position);
  MPI_Offset positionAtEnd();

  MPI_File file_;
  SharedComm comm_;
  std::shared_ptr<FileCache> cache_;
  Settings settings_;
  bool madeCache_;
  bool isClosed_ = false;
  int mode_ = 0;
  View view_;
  std::atomic<std::int64_t> pointer_{0};  // in bytes of the view
  bool isAtomic_ = false;
  std::optional<MPI_Count> splitBytes_;
  std::exception_ptr splitFailure_;
};

}  // namespace ESR::Cache
