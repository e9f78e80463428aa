// A cache that a job has left in pools, or still has.
#pragma once

#include <mpi.h>

#include <memory>
#include <string>
#include <vector>

namespace ESR::Cache {

enum class Verdict {
  Empty,        // it has no write that the file lacks
  Whole,        // it has all the writes that had returned
  Incomplete,   // some rank's log is missing or damaged, and has no mirror here
  FileChanged,  // by someone else
  InUse,
  InUseByThisLaunch,
  WithoutLogs  // it is being opened, or its job died then
};

// All calls that are not const are collective, and throw CacheError on all ranks.
class StoredCache {
 public:
  // Each rank names the directories on its own node. Without a file, it finds the caches of all.
  static std::vector<StoredCache> find(MPI_Comm comm, const std::vector<std::string>& directories,
                                       const std::string& file = "");
  StoredCache(StoredCache&& other) noexcept;
  ~StoredCache();

  // Changes no file. To change any afterwards, it must have taken the locks.
  Verdict examine(bool takesLocks);
  // What that has found, in a sentence that names the file.
  std::string summary() const;
  // Of its folder.
  const std::string& name() const;

  // Of each rank, as many writes as its best log has. A failure leaves the cache as good as it was.
  void writeBack();
  // Its writes no longer count, also in logs that are found later along with one of these.
  // Returns whether these can go: they are all that there are, or a note on the file tells the
  // rest.
  bool end();
  // After end(). If any of it could not be read it is renamed, with a warning, and not removed.
  void remove();

 private:
  class Impl;
  explicit StoredCache(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace ESR::Cache
