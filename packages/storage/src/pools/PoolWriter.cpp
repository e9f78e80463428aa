#include "storage/PoolWriter.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "comm/LifeSigns.hpp"

namespace ESR {

using namespace PoolFormat;

std::size_t totalSize(const std::vector<ByteSpan>& pieces) {
  std::size_t size = 0;
  for (const ByteSpan& piece : pieces) size += piece.size;
  return size;
}

bool PoolSpace::hasRoom(std::size_t size) const {
  return freeBySize_.count(aligned(size)) != 0 || (placesUsed_ < places_ && end_ + size <= bytes_);
}

const PoolSpace::Extent& PoolSpace::take(const ShardKey& key, std::size_t size) {
  if (taken_.count(key) != 0)
    throw std::logic_error("the record " + key.entry + " is written twice");
  if (!hasRoom(size)) throw std::runtime_error("the pool is full");
  if (const auto freed = freeBySize_.extract(aligned(size)))
    return taken_[key] = {freed.mapped().place, freed.mapped().offset, size};
  end_ += aligned(size);
  return taken_[key] = {placesUsed_++, end_ - aligned(size), size};
}

void PoolSpace::free(const ShardKey& key) {
  if (const auto freed = taken_.extract(key))
    freeBySize_.emplace(aligned(freed.mapped().size), freed.mapped());
}

PoolWriter::PoolWriter(std::unique_ptr<Device> device, const PoolPlan& plan)
    : device_(std::move(device)), space_(plan), bytesPerSecond_(plan.bytesPerSecond) {
  Header header{magic, version, plan.records, plan.stamp, {}, 0};
  plan.runName.copy(header.runName.data(), header.runName.size() - 1);
  header.checksum = ownChecksum(header);
  const std::vector<std::byte> directory(plan.records * sizeof(DirectoryEntry));
  device_->write(sizeof(Header), {directory.data(), directory.size()});
  device_->write(0, bytesOf(header));
  device_->persist(0, offsetOfEntry(plan.records));
}

bool PoolWriter::write(const ShardKey& key, const std::vector<ByteSpan>& pieces,
                       const std::function<bool()>& goOn) {
  const auto begun = std::chrono::steady_clock::now();
  const std::size_t offset = reserve(key, totalSize(pieces));
  // In stretches that stay in the cache from the checksum to the write.
  constexpr std::size_t longest = std::size_t{1} << 18U;
  Checksum checksum;
  Bytes copy;  // so that the checksum is that of the bytes that the pool gets
  std::size_t written = 0;
  for (const ByteSpan& piece : pieces) {
    for (std::size_t done = 0; done < piece.size && (!goOn || goOn()); done += longest) {
      ByteSpan stretch{piece.data + done, std::min(longest, piece.size - done)};
      if (goOn) {
        copy.assign(stretch.data, stretch.data + stretch.size);
        stretch = spanOf(copy);
      }
      checksum.add(stretch);
      LifeSigns::dieIfGivenUp();
      device_->write(offset + written, stretch);
      written += stretch.size;
      if (bytesPerSecond_ > 0)
        std::this_thread::sleep_until(
            begun + std::chrono::duration<double>(static_cast<double>(written) / bytesPerSecond_));
    }
  }
  const bool whole = !goOn || checksum.value() == key.version;
  whole ? publish(key, checksum.value()) : space_.free(key);
  return whole;
}

std::byte* PoolWriter::place(const ShardKey& key, std::size_t size) {
  const std::size_t offset = reserve(key, size);
  list(key, noChecksum);
  return device_->memory() + offset;
}

void PoolWriter::flush(const ShardKey& key) {
  LifeSigns::dieIfGivenUp();
  const PoolSpace::Extent& extent = space_.taken().at(key);
  device_->persist(extent.offset, extent.size);
}

void PoolWriter::publish(const ShardKey& key, std::uint64_t checksum) {
  flush(key);
  list(key, checksum);
}

void PoolWriter::list(const ShardKey& key, std::uint64_t checksum) {
  const PoolSpace::Extent& extent = space_.taken().at(key);
  DirectoryEntry entry{
      {}, key.version, static_cast<std::uint64_t>(key.shard), extent.offset, extent.size, checksum,
      0};
  key.entry.copy(entry.name.data(), entry.name.size() - 1);
  entry.checksum = ownChecksum(entry);
  writeEntry(extent.place, entry);
}

void PoolWriter::erase(const ShardKey& key) {
  const auto found = space_.taken().find(key);
  if (found == space_.taken().end()) return;
  writeEntry(found->second.place, {});
  space_.free(key);
}

void PoolWriter::writeEntry(std::size_t place, const DirectoryEntry& entry) {
  LifeSigns::dieIfGivenUp();
  device_->write(offsetOfEntry(place), bytesOf(entry));
  device_->persist(offsetOfEntry(place), sizeof(entry));
}

}  // namespace ESR
