// The records that one rank persists, in as many pools as they need. Each pool has a twin in each
// further directory.
#pragma once

#include <list>
#include <set>

#include "storage/PoolDirectory.hpp"

namespace ESR {

// For one thread at a time. A failure of the medium is not thrown: see error().
class PoolSeries {
 public:
  // The pools are named from `first` on, and have all but their room from `like`.
  PoolSeries(PoolDirectories directories, PoolName first, PoolPlan like)
      : directories_(std::move(directories)), next_(first), like_(std::move(like)) {}

  // Begins a pool with the room of `plan`. Returns why it, or a twin, could not be made.
  std::string open(const PoolPlan& plan);
  // A pool that is begun because a record does not fit gets room for this much.
  void expect(std::size_t bytes) { expected_ = bytes; }

  bool has(const ShardKey& key) const { return poolOf_.count(key) != 0; }
  std::size_t sizeOf(const ShardKey& key) const {
    return has(key) ? poolOf_.at(key)->space.taken().at(key).size : 0;
  }
  // Does nothing if it has the key. See PoolWriter::write().
  bool write(const Record& record, const std::function<bool()>& goOn = {});
  std::optional<Bytes> read(const ShardKey& key);
  // See PoolSink.
  std::byte* place(const ShardKey& key, std::size_t size);
  void flush(const ShardKey& key) { poolOf_.at(key)->twins.at(0).sink->flush(key); }
  // Also removes the pools that are then empty.
  void eraseAllBut(const std::set<ShardKey>& wanted);

  // Whether all the calls so far have been persisted, or have failed.
  bool settled(bool wait);
  // The first failure among those, or empty.
  const std::string& error() const { return error_; }
  // Forgets the pools that have failed, so that their records can be written anew.
  void forgetErrors();
  // Settles, and unlocks the pools. A failure may leave this uncalled.
  void close();
  std::size_t bytes() const;

 private:
  struct Twin {
    PoolDirectory* directory;
    PoolName name;
    std::unique_ptr<PoolSink> sink;
  };
  struct Pool {
    PoolSpace space;
    std::vector<Twin> twins = {};
    bool failed = false;
  };

  Pool& takeRoom(const ShardKey& key, std::size_t size);
  void noteError(Pool& pool, const std::string& error);
  bool removeIfEmpty(Pool& pool);

  PoolDirectories directories_;
  PoolName next_;
  PoolPlan like_;
  std::size_t expected_ = 0;
  std::list<Pool> pools_;
  std::map<ShardKey, Pool*> poolOf_;
  std::string error_;
};

}  // namespace ESR
