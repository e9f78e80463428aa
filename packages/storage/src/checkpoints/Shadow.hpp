// The records that one rank persists, its own and its buddies', in as many pools as they need.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <set>

#include "storage/PoolDirectory.hpp"

namespace ESR {

// Errors are std::runtime_error. For one thread at a time.
class Shadow {
 public:
  // The pools are named from `first` on.
  Shadow(Location location, PoolName first, std::uint64_t stamp, double bytesPerSecond)
      : directory_(location),
        runName_(std::move(location.runName)),
        next_(first),
        stamp_(stamp),
        bytesPerSecond_(bytesPerSecond) {}

  // The next pool gets room for this much.
  void expect(std::size_t bytes) { expected_ = bytes; }

  bool has(const ShardKey& key) const { return poolOf_.count(key) != 0; }
  std::optional<Bytes> read(const ShardKey& key);
  // Does nothing if it has the key.
  void put(const ShardKey& key, ByteSpan bytes);
  // Copies memory that may change meanwhile, under `key` with the checksum of what it got for a
  // version, which it returns. Gives up, and returns nothing, once `goOn` is false.
  std::optional<std::uint64_t> capture(ShardKey key, ByteSpan memory,
                                       const std::function<bool()>& goOn);
  // Also removes the pools that are then empty.
  void eraseUnless(const std::function<bool(const ShardKey&)>& wanted);

 private:
  struct Pool {
    PoolName name;
    PoolWriter writer;
  };

  Pool& poolWithRoom(std::size_t size);
  std::optional<std::uint64_t> copy(PoolWriter& pool, std::size_t offset, ByteSpan memory,
                                    const std::function<bool()>& goOn) const;

  LocalDirectory directory_;
  std::string runName_;
  PoolName next_;
  std::uint64_t stamp_;
  double bytesPerSecond_;
  std::size_t expected_ = 0;
  std::list<Pool> pools_;
  std::map<ShardKey, Pool*> poolOf_;
};

}  // namespace ESR
