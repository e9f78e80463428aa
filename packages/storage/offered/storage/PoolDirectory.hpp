// A directory of pools, on this node or behind a storage rank.
#pragma once

#include <mpi.h>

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
  // Returns whether there was any to release.
  bool releaseUpTo(std::uint64_t version);
};

template <class Archive>
void transfer(Archive& archive, Retained& retained) {
  archive(retained.groups, retained.files);
}

struct Location {
  std::string directory;
  MediumKind medium = MediumKind::Pmdk;
  bool oneSided = false;
  Share share;
  std::string runName = {};  // the pools of other runs are never removed
  Retained retained = {};
};

template <class Archive>
void transfer(Archive& archive, Location& location) {
  archive(location.directory, location.medium, location.oneSided, location.share, location.runName,
          location.retained);
}

struct PoolListing {
  PoolName name;
  PoolHealth health = PoolHealth::Unreadable;
  std::string runName;
  std::uint64_t stamp = 0;
  std::vector<ShardKey> keys;
};

template <class Archive>
void transfer(Archive& archive, PoolListing& listing) {
  archive(listing.name, listing.health, listing.runName, listing.stamp, listing.keys);
}

// Collective. For pools that are begun together.
std::uint64_t newStamp(MPI_Comm comm);

// Throws InvalidInput for a pool of another run, a newer format or a job that is running.
void refuseIfForeign(const PoolListing& pool, const std::string& path, const std::string& runName);

enum class Scrutiny {
  Directories,  // of pools whose writers may still be at work
  Records,      // only those whose checksums hold are listed
  Everything,   // likewise, and a locked pool is InUse
};

// list() and the removals see this rank's share of the files only. A pool whose header cannot be
// read is never removed.
class PoolDirectory {
 public:
  virtual ~PoolDirectory() = default;

  // Throws std::runtime_error with the file and the cause.
  virtual std::unique_ptr<PoolSink> create(const PoolName& name, const PoolPlan& plan) = 0;
  virtual std::vector<PoolListing> list(Scrutiny scrutiny) = 0;
  virtual std::optional<Bytes> read(const PoolName& name, const ShardKey& key) = 0;
  // With a stamp, only the pools that have it.
  virtual void removePools(int lastEpoch, std::optional<std::uint64_t> stamp) = 0;
  virtual void removeSnapshotsBefore(int number) = 0;
  virtual std::string pathOf(const PoolName& name) const = 0;
};

using PoolDirectories = std::vector<std::unique_ptr<PoolDirectory>>;

class LocalDirectory final : public PoolDirectory {
 public:
  explicit LocalDirectory(Location location) : location_(std::move(location)) {}

  PoolWriter createPool(const PoolName& name, const PoolPlan& plan) const;

  std::unique_ptr<PoolSink> create(const PoolName& name, const PoolPlan& plan) override;
  std::vector<PoolListing> list(Scrutiny scrutiny) override;
  std::optional<Bytes> read(const PoolName& name, const ShardKey& key) override;
  void removePools(int lastEpoch, std::optional<std::uint64_t> stamp) override;
  void removeSnapshotsBefore(int number) override;
  std::string pathOf(const PoolName& name) const override;

 private:
  // With `unfinished`, also those that have only got as far as their temporary name.
  std::vector<PoolName> namesInShare(bool unfinished) const;
  void remove(const PoolName& name, std::optional<std::uint64_t> stamp) const;

  Location location_;
};

}  // namespace ESR
