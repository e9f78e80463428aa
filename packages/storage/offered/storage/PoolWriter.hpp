// Writes named records so that a crash at any point leaves each either whole or absent: first the
// bytes are persisted, and then the directory entry that names them and has their checksum.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "storage/Device.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR {

struct PoolPlan {
  std::string runName;
  std::uint64_t stamp = 0;  // the same in all pools that were begun together, and in no others
  std::uint32_t records = 0;
  std::uint64_t recordBytes = 0;
  double bytesPerSecond = 0;  // if not 0, it is written no faster

  // Makes room for `count` records of one size at a time. A freed place is reused for its size.
  void reserve(std::size_t size, int count = 1) {
    records += count;
    recordBytes += count * PoolFormat::aligned(size);
  }
  std::size_t bytes() const { return PoolFormat::offsetOfEntry(records) + recordBytes; }
  auto fields() { return std::tie(runName, stamp, records, recordBytes, bytesPerSecond); }
};

std::size_t totalSize(const std::vector<ByteSpan>& pieces);

// Which room in a pool each record has. Errors are std::runtime_error.
class PoolSpace {
 public:
  struct Extent {
    std::size_t place;  // in the directory
    std::size_t offset;
    std::size_t size;
  };

  explicit PoolSpace(const PoolPlan& plan)
      : places_(plan.records), end_(PoolFormat::offsetOfEntry(places_)), bytes_(plan.bytes()) {}

  bool hasRoom(std::size_t size) const;
  // The key must be new.
  const Extent& take(const ShardKey& key, std::size_t size);
  void free(const ShardKey& key);
  const std::map<ShardKey, Extent>& taken() const { return taken_; }
  std::size_t bytes() const { return bytes_; }

 private:
  std::size_t places_;
  std::size_t placesUsed_ = 0;
  std::size_t end_;
  std::size_t bytes_;
  std::map<ShardKey, Extent> taken_;
  std::multimap<std::size_t, Extent> freeBySize_;
};

// Errors are std::runtime_error.
class PoolWriter {
 public:
  PoolWriter(std::unique_ptr<Device> device, const PoolPlan& plan);

  // With `goOn`, the memory may change meanwhile and the key's version is its checksum. It then
  // keeps nothing, and returns false, if it has got other bytes or `goOn` has said so.
  bool write(const ShardKey& key, const std::vector<ByteSpan>& pieces,
             const std::function<bool()>& goOn = {});
  void erase(const ShardKey& key);

  // write() in two steps, for bytes that something else puts at the offset in between.
  std::size_t reserve(const ShardKey& key, std::size_t size) {
    return space_.take(key, size).offset;
  }
  void publish(const ShardKey& key, std::uint64_t checksum);

  // A record that is written in place for as long as the device lives, and has no checksum.
  std::byte* place(const ShardKey& key, std::size_t size);
  void flush(const ShardKey& key);

  Device& device() { return *device_; }
  std::unique_ptr<Device> takeDevice() && { return std::move(device_); }
  std::size_t bytes() const { return space_.bytes(); }

 private:
  void list(const ShardKey& key, std::uint64_t checksum);
  void writeEntry(std::size_t place, const PoolFormat::DirectoryEntry& entry);

  std::unique_ptr<Device> device_;
  PoolSpace space_;
  double bytesPerSecond_;
};

}  // namespace ESR
