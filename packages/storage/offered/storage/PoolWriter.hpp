// Writes named records so that a crash at any point leaves each either whole or absent: first the
// bytes are persisted, and then the directory entry that names them and has their checksum.
#pragma once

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

  // Makes room for `count` records of one size at a time. A freed place is reused for its size.
  void reserve(std::size_t size, int count = 1) {
    records += count;
    recordBytes += count * PoolFormat::aligned(size);
  }
  std::size_t bytes() const { return PoolFormat::offsetOfEntry(records) + recordBytes; }
};

template <class Archive>
void transfer(Archive& archive, PoolPlan& plan) {
  archive(plan.runName, plan.stamp, plan.records, plan.recordBytes);
}

std::size_t totalSize(const std::vector<ByteSpan>& pieces);

// Errors are std::runtime_error.
class PoolWriter {
 public:
  PoolWriter(std::unique_ptr<Device> device, const PoolPlan& plan);

  // The key must be new.
  void write(const ShardKey& key, const std::vector<ByteSpan>& pieces);
  void erase(const ShardKey& key);

  // write() in two steps, for bytes that something else puts at the offset in between.
  std::size_t reserve(const ShardKey& key, std::size_t size);
  // Under another key, if one is given.
  void publish(const ShardKey& key, std::uint64_t checksum, const std::optional<ShardKey>& as = {});
  bool hasRoom(std::size_t size) const;

  // A record that is written in place for as long as the device lives, and has no checksum.
  std::byte* place(const ShardKey& key, std::size_t size);
  void flush(const ShardKey& key);

  Device& device() { return *device_; }
  std::size_t bytes() const { return plan_.bytes(); }

 private:
  struct Extent {
    std::size_t place;
    std::size_t offset;
    std::size_t size;
  };

  void list(const ShardKey& key, std::uint64_t checksum);
  void writeEntry(std::size_t place, const PoolFormat::DirectoryEntry& entry);

  std::unique_ptr<Device> device_;
  PoolPlan plan_;
  std::size_t placesUsed_ = 0;
  std::size_t end_;
  std::map<ShardKey, Extent> taken_;
  std::multimap<std::size_t, Extent> freeBySize_;
};

}  // namespace ESR
