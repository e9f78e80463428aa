// The cache of one open file. A write goes first to the log of its rank, which makes it last and
// makes it whole, and then to the pages of its bytes' homes, from which all ranks read.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "comm/Mpi.hpp"
#include "filecache/Extent.hpp"
#include "filecache/Together.hpp"

namespace ESR::Cache {

struct Settings {
  std::string directory;  // absolute, and this rank's own
  int mirrors = 0;
  int versions = 0;
  std::uint64_t size = std::uint64_t{256} << 20U;  // of a rank's pages, and of its log
};

// What is done while the file itself has all writes.
enum class Use { Reading, Changing, Ending };

struct CacheParts;
class TargetFile;

// Errors are CacheError, or ProcessFailure. After the latter, call abandon().
class FileCache {
 public:
  // Collective. The path is canonical, and names a file with no cache left from an earlier job.
  // `hasOtherHandles`: some rank can write it without this cache.
  FileCache(SharedComm comm, const std::string& path, const Settings& settings, bool writable,
            bool hasOtherHandles);
  ~FileCache();
  FileCache(const FileCache&) = delete;
  FileCache& operator=(const FileCache&) = delete;

  std::uint64_t stamp() const { return stamp_; }
  bool isWritable() const { return isWritable_; }
  // Once it has, the file itself is to be used. The next three then do nothing, and return nothing.
  bool hasEnded() const { return hasEnded_; }

  // The bytes lie end to end in memory. `exclusively` keeps all other ranks out meanwhile.
  std::optional<std::uint64_t> write(const Extents& extents, const std::byte* bytes,
                                     bool exclusively);
  // Returns how many there were before the end of the file.
  std::optional<std::uint64_t> read(Extents extents, std::byte* bytes, bool exclusively);
  std::optional<std::uint64_t> size();

  // Collective over `comm`, whose ranks all have this cache. `call` may be collective too.
  void withWholeFile(MPI_Comm comm, Use use, const std::function<void()>& call = [] {});
  void sync(MPI_Comm comm, int versionsKept);
  // Makes what this node has written to the file itself last, also after the cache has ended.
  void syncFile() const;

  // Collective. Writes back, and removes the pools. If that fails, they stay for a recovery.
  void close();
  // Leaves the pools for a recovery, and has the other ranks' calls fail.
  void abandon();
  // Does that if a rank has died, and returns whether the cache is still of use.
  bool isUsable();

 private:
  template <class Action>
  std::optional<std::uint64_t> inTurn(bool exclusively, const Action& action);
  CacheParts& parts() const;
  // For a thread without mutex_, since another may give them up meanwhile. They may be null.
  std::shared_ptr<CacheParts> holdParts() const;
  std::shared_ptr<CacheParts> takeParts();
  void setUp(const std::string& path, const Settings& settings);
  void removePools();
  bool tryWrite(const Extents& extents, const std::byte* bytes);
  void makeRoomAndWrite(const Extents& extents, const std::byte* bytes);
  void flushShare(MPI_Comm comm, bool directs);
  void clearOwnLog();
  void keepVersion(MPI_Comm comm, int kept);
  std::exception_ptr failureOfLastVersion(MPI_Comm comm);
  std::uint64_t sizeIfBelow(std::uint64_t end);

  SharedComm comm_;
  std::string path_;
  std::string folder_;
  std::uint64_t stamp_ = 0;
  bool isWritable_;
  std::atomic<bool> hasEnded_{false};
  std::recursive_mutex mutex_;  // a rank has one turn or pause at a time
  std::shared_ptr<TargetFile> file_;
  std::shared_ptr<CacheParts> parts_;
  mutable std::mutex mutexOfPointer_;  // to change parts_ takes both mutexes, and to read it either
  // The file is at least this long, for as long as the mark has this serial.
  std::uint64_t knownSize_ = 0;
  std::uint64_t serialOfKnownSize_ = 0;
};

}  // namespace ESR::Cache
