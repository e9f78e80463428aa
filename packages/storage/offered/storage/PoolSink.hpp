// A pool that is open for writing, here or on a storage rank.
#pragma once

#include "storage/PoolWriter.hpp"

namespace ESR {

// Named bytes on their way to a pool or a peer.
struct Record {
  ShardKey key;
  std::vector<ByteSpan> pieces = {};
  // The pieces do not change while this is held. Without one, they are read before a call returns.
  std::shared_ptr<const void> owner = nullptr;

  static Record of(ShardKey key, Bytes bytes) {
    const auto owner = std::make_shared<Bytes>(std::move(bytes));
    return {std::move(key), {spanOf(*owner)}, owner};
  }
};

// Calls take effect in their order, possibly later. After a failure of the medium they do nothing,
// and error() says why.
class PoolSink {
 public:
  virtual ~PoolSink() = default;

  // See PoolWriter::write(). A storage rank's pool cannot take memory that changes meanwhile.
  virtual bool write(const Record& record, const std::function<bool()>& goOn) = 0;
  virtual void erase(const ShardKey& key) = 0;
  // See PoolWriter::place(). Null unless the pool is mapped on this rank.
  virtual std::byte* place(const ShardKey& /*key*/, std::size_t /*size*/) { return nullptr; }
  // Persists what such a record holds now.
  virtual void flush(const ShardKey& /*key*/) {}

  // Whether all the calls so far have been persisted.
  virtual bool settled(bool wait) = 0;
  // Settles, and unlocks the pool. A failure may leave this uncalled.
  virtual void close() = 0;
  // Empty if all is well. Valid once settled.
  virtual std::string error() const = 0;
};

// Persists records that have an owner in the background, unless the device is fast. `throughWindow`
// has the bytes go through an MPI window that this rank opens on itself.
std::unique_ptr<PoolSink> makeLocalSink(PoolWriter pool, bool throughWindow);

}  // namespace ESR
