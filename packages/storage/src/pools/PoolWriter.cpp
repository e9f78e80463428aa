#include "storage/PoolWriter.hpp"

#include <algorithm>
#include <stdexcept>

namespace ESR {

using namespace PoolFormat;

std::size_t totalSize(const std::vector<ByteSpan>& pieces) {
  std::size_t size = 0;
  for (const ByteSpan& piece : pieces) size += piece.size;
  return size;
}

PoolWriter::PoolWriter(std::unique_ptr<Device> device, const PoolPlan& plan)
    : device_(std::move(device)), plan_(plan), end_(offsetOfEntry(plan.records)) {
  Header header{magic, version, plan.records, plan.stamp, {}, 0};
  plan.runName.copy(header.runName.data(), header.runName.size() - 1);
  header.checksum = ownChecksum(header);
  const std::vector<std::byte> directory(end_ - sizeof(Header));
  device_->write(sizeof(Header), {directory.data(), directory.size()});
  device_->write(0, bytesOf(header));
  device_->persist(0, end_);
}

void PoolWriter::write(const ShardKey& key, const std::vector<ByteSpan>& pieces) {
  std::size_t offset = reserve(key, totalSize(pieces));
  // In stretches that stay in the cache from the checksum to the write.
  constexpr std::size_t longest = std::size_t{1} << 18U;
  Checksum checksum;
  for (const ByteSpan& piece : pieces) {
    for (std::size_t done = 0; done < piece.size; done += longest) {
      const ByteSpan stretch{piece.data + done, std::min(longest, piece.size - done)};
      checksum.add(stretch);
      device_->write(offset + done, stretch);
    }
    offset += piece.size;
  }
  publish(key, checksum.value());
}

std::size_t PoolWriter::reserve(const ShardKey& key, std::size_t size) {
  if (taken_.count(key) != 0)
    throw std::logic_error("the record " + key.entry + " is written twice");
  const auto freed = freeBySize_.find(aligned(size));
  Extent extent{placesUsed_, end_, size};
  if (freed != freeBySize_.end()) {
    extent = {freed->second.place, freed->second.offset, size};
    freeBySize_.erase(freed);
  } else if (hasRoom(size)) {
    ++placesUsed_;
    end_ += aligned(size);
  } else {
    throw std::runtime_error("the pool is full");
  }
  taken_[key] = extent;
  return extent.offset;
}

bool PoolWriter::hasRoom(std::size_t size) const {
  return freeBySize_.count(aligned(size)) != 0 ||
         (placesUsed_ < plan_.records && end_ + size <= plan_.bytes());
}

std::byte* PoolWriter::place(const ShardKey& key, std::size_t size) {
  const std::size_t offset = reserve(key, size);
  list(key, noChecksum);
  return device_->memory() + offset;
}

void PoolWriter::flush(const ShardKey& key) {
  const Extent& extent = taken_.at(key);
  device_->persist(extent.offset, extent.size);
}

void PoolWriter::publish(const ShardKey& key, std::uint64_t checksum,
                         const std::optional<ShardKey>& as) {
  flush(key);
  if (as) {
    const Extent extent = taken_.at(key);
    taken_.erase(key);
    taken_[*as] = extent;
  }
  list(as.value_or(key), checksum);
}

void PoolWriter::list(const ShardKey& key, std::uint64_t checksum) {
  const Extent& extent = taken_.at(key);
  DirectoryEntry entry{
      {}, key.version, static_cast<std::uint64_t>(key.shard), extent.offset, extent.size, checksum,
      0};
  key.entry.copy(entry.name.data(), entry.name.size() - 1);
  entry.checksum = ownChecksum(entry);
  writeEntry(extent.place, entry);
}

void PoolWriter::erase(const ShardKey& key) {
  const auto found = taken_.find(key);
  if (found == taken_.end()) return;
  writeEntry(found->second.place, {});
  freeBySize_.emplace(aligned(found->second.size), found->second);
  taken_.erase(found);
}

void PoolWriter::writeEntry(std::size_t place, const DirectoryEntry& entry) {
  device_->write(offsetOfEntry(place), bytesOf(entry));
  device_->persist(offsetOfEntry(place), sizeof(entry));
}

}  // namespace ESR
