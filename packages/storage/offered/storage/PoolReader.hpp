// Reads a pool of either medium with plain reads. It needs no PMDK, never changes the file, and
// trusts nothing in it.
#pragma once

#include <optional>

#include "storage/File.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR {

enum class PoolHealth {
  Sound,
  Damaged,       // some records are, and the others can be read
  Unreadable,    // the header is
  Inaccessible,  // it cannot be opened, so may be anyone's
  NewerFormat,
  InUse
};

class PoolReader {
 public:
  explicit PoolReader(const std::string& path);

  // Damaged may show only once the damaged record has been read.
  PoolHealth health() const { return health_; }
  // Whether a process that is alive is writing it.
  bool isLocked() const;
  std::string runName() const;
  std::uint64_t stamp() const { return header_.stamp; }

  std::vector<ShardKey> keys() const { return keysOf(entries_); }
  // Nothing unless the record is there and its checksum holds.
  std::optional<Bytes> read(const ShardKey& key);
  // Of a record that is there: where in the file it begins, and its size.
  std::size_t offsetOf(const ShardKey& key) const { return base_ + entries_.at(key).offset; }
  std::size_t sizeOf(const ShardKey& key) const { return entries_.at(key).size; }

 private:
  PoolHealth readHeader();
  PoolHealth readDirectory();
  bool readAt(std::size_t offset, void* to, std::size_t size) const;

  std::optional<File> file_;
  std::size_t size_ = 0;  // from the header on
  std::size_t base_ = 0;
  PoolFormat::Header header_{};
  std::map<ShardKey, PoolFormat::DirectoryEntry> entries_;
  PoolHealth health_ = PoolHealth::Unreadable;
};

}  // namespace ESR
