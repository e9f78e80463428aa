#include "Shadow.hpp"

#include <algorithm>
#include <filesystem>
#include <thread>

namespace ESR {

Shadow::Pool& Shadow::poolWithRoom(std::size_t size) {
  for (Pool& pool : pools_) {
    if (pool.writer.hasRoom(size)) return pool;
  }
  constexpr std::uint32_t records = 512;
  constexpr std::size_t forSmallRecords = std::size_t{1} << 18U;
  constexpr std::size_t comfortable = std::size_t{4} << 30U;
  const PoolPlan plan{runName_, stamp_, records,
                      std::max(size, std::min(expected_, comfortable)) + forSmallRecords};
  pools_.push_back({next_, directory_.createPool(next_, plan)});
  ++next_.copy;
  return pools_.back();
}

// Through a buffer, so that the checksum is that of the bytes that the pool got.
std::optional<std::uint64_t> Shadow::copy(PoolWriter& pool, std::size_t offset, ByteSpan memory,
                                          const std::function<bool()>& goOn) const {
  const auto begun = std::chrono::steady_clock::now();
  Bytes piece(std::min(memory.size, std::size_t{1} << 18U));
  PoolFormat::Checksum checksum;
  for (std::size_t done = 0; done < memory.size;) {
    if (!goOn()) return std::nullopt;
    const ByteSpan copied{piece.data(), std::min(piece.size(), memory.size - done)};
    std::copy_n(memory.data + done, copied.size, piece.data());
    checksum.add(copied);
    pool.device().write(offset + done, copied);
    done += copied.size;
    if (bytesPerSecond_ > 0)
      std::this_thread::sleep_until(
          begun + std::chrono::duration<double>(static_cast<double>(done) / bytesPerSecond_));
  }
  return checksum.value();
}

void Shadow::put(const ShardKey& key, ByteSpan bytes) {
  if (has(key)) return;
  Pool& pool = poolWithRoom(bytes.size);
  const std::size_t offset = pool.writer.reserve(key, bytes.size);
  try {
    pool.writer.publish(key, *copy(pool.writer, offset, bytes, [] { return true; }));
  } catch (const std::runtime_error&) {
    pool.writer.erase(key);
    throw;
  }
  poolOf_[key] = &pool;
}

std::optional<std::uint64_t> Shadow::capture(ShardKey key, ByteSpan memory,
                                             const std::function<bool()>& goOn) {
  const ShardKey draft{"draft", 0, 0};
  Pool& pool = poolWithRoom(memory.size);
  pool.writer.erase(draft);
  const std::optional<std::uint64_t> checksum =
      copy(pool.writer, pool.writer.reserve(draft, memory.size), memory, goOn);
  key.version = checksum.value_or(0);
  if (checksum && !has(key)) {
    pool.writer.publish(draft, *checksum, key);
    poolOf_[key] = &pool;
  }
  pool.writer.erase(draft);
  return checksum;
}

std::optional<Bytes> Shadow::read(const ShardKey& key) {
  return has(key) ? directory_.read(poolOf_.at(key)->name, key) : std::nullopt;
}

void Shadow::eraseUnless(const std::function<bool(const ShardKey&)>& wanted) {
  std::set<const Pool*> used;
  for (auto record = poolOf_.begin(); record != poolOf_.end();) {
    const auto [key, pool] = *record;
    if (wanted(key)) {
      used.insert(pool);
      ++record;
      continue;
    }
    record = poolOf_.erase(record);
    pool->writer.erase(key);
  }
  pools_.remove_if([&](const Pool& pool) {
    // The newest stays, as the next record would only make it again.
    if (used.count(&pool) != 0 || &pool == &pools_.back()) return false;
    std::error_code ignored;
    std::filesystem::remove(directory_.pathOf(pool.name), ignored);
    return true;
  });
}

}  // namespace ESR
