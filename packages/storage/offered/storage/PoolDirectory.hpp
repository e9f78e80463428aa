// A directory of pools, on this node or behind a storage rank.
#pragma once

#include <mpi.h>

#include <chrono>

#include "storage/PoolName.hpp"
#include "storage/PoolReader.hpp"
#include "storage/PoolSink.hpp"

namespace ESR {

// The ranks that see one directory divide its files among them.
struct Share {
  int index = 0;
  int count = 1;
};

// Pools that stay although their time has come, since a missing or damaged file may be put back.
struct Retained {
  // Those of one stamp, until the run has come as far as their furthest version.
  struct Group {
    std::uint64_t stamp;
    std::uint64_t furthest;
  };
  std::vector<Group> groups;
  std::vector<std::string> files;

  bool has(std::uint64_t stamp) const;
  void add(std::uint64_t stamp, std::uint64_t furthest);
  // Returns whether there was any to release.
  bool releaseUpTo(std::uint64_t version);

  auto fields() { return std::tie(groups, files); }
};

struct Location {
  std::string directory;
  MediumKind medium = MediumKind::Pmdk;
  bool oneSided = false;
  Share share;
  std::string runName = {};  // the pools of other runs are never removed
  Retained retained = {};

  auto fields() { return std::tie(directory, medium, oneSided, share, runName, retained); }
};

struct PoolListing {
  PoolName name;
  PoolHealth health = PoolHealth::Unreadable;
  std::string runName;
  std::uint64_t stamp = 0;
  std::vector<ShardKey> keys;

  auto fields() { return std::tie(name, health, runName, stamp, keys); }
};

// Which files of a run are to go.
struct Removal {
  int lastEpoch = -1;
  int lastSnapshot = 0;
  std::optional<std::uint64_t> stamp = {};  // only those that have it
  std::optional<PoolName> only = {};
};

enum class Scrutiny {
  Directories,  // of pools whose writers may still be at work
  Records,      // only those whose checksums hold are listed
  Everything,   // likewise, and a locked pool is InUse
};

// One on this node; a subclass reaches those of other ranks. list() and remove() see this rank's
// share of the files only. A pool whose header cannot be read is never removed.
class PoolDirectory {
 public:
  explicit PoolDirectory(Location location) : location_(std::move(location)) {}
  virtual ~PoolDirectory() = default;

  // Both throw SystemError with the file and the cause. The pool gets its name after `prepare`.
  PoolWriter createPool(const PoolName& name, const PoolPlan& plan,
                        const std::function<void(PoolWriter&)>& prepare = {}) const;
  virtual std::unique_ptr<PoolSink> create(const PoolName& name, const PoolPlan& plan);

  virtual std::vector<PoolListing> list(Scrutiny scrutiny);
  virtual std::optional<Bytes> read(const PoolName& name, const ShardKey& key);
  virtual void remove(const Removal& removal);
  std::string pathOf(const PoolName& name) const;
  // With `unfinished`, also those that have only got as far as their temporary name.
  std::vector<PoolName> allNames(bool unfinished) const;

 protected:
  virtual std::vector<PoolName> namesInShare(bool unfinished) const;
  int shareWith(const PoolName& name) const {
    return (name.owner + name.copy) % location_.share.count;
  }

  Location location_;

 private:
  void removePool(const PoolName& name, std::optional<std::uint64_t> stamp) const;
};

// Leaves one that exists as it is. A failure shows when a file is made in it.
void makePrivateDirectory(const std::string& path);

// Until when the ranks of a job that has just been killed may still hold their pools.
std::chrono::steady_clock::time_point deadlineForLocks();

using PoolDirectories = std::vector<std::unique_ptr<PoolDirectory>>;

}  // namespace ESR
