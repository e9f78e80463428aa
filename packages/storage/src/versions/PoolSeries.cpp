#include "storage/PoolSeries.hpp"

#include <algorithm>

#include "ESR_Errors.hpp"

namespace ESR {

std::string PoolSeries::open(const PoolPlan& plan) {
  settled(true);
  like_.records = plan.records;
  like_.recordBytes = plan.recordBytes;
  Pool& pool = pools_.emplace_back(Pool{PoolSpace(like_)});
  std::string error = directories_.empty() ? "no storage rank is left" : "";
  for (const auto& directory : directories_) {
    try {
      pool.twins.push_back({directory.get(), next_, directory->create(next_, like_)});
    } catch (const ProcessFailure&) {
      throw;
    } catch (const std::runtime_error& cause) {
      error = cause.what();
    }
    ++next_.copy;
  }
  return error;
}

PoolSeries::Pool& PoolSeries::takeRoom(const ShardKey& key, std::size_t size) {
  const auto hasRoom = [&](const Pool& pool) { return pool.space.hasRoom(size); };
  if (std::none_of(pools_.begin(), pools_.end(), hasRoom)) {
    constexpr std::uint32_t records = 512;
    constexpr std::size_t forSmallRecords = std::size_t{1} << 18U;
    constexpr std::size_t comfortable = std::size_t{4} << 30U;
    const std::string error =
        open({{}, 0, records, std::max(size, std::min(expected_, comfortable)) + forSmallRecords});
    noteError(pools_.back(), error);
  }
  Pool& pool = *std::find_if(pools_.begin(), pools_.end(), hasRoom);
  pool.space.take(key, size);
  return *(poolOf_[key] = &pool);
}

bool PoolSeries::write(const Record& record, const std::function<bool()>& goOn) {
  if (has(record.key)) return true;
  Pool& pool = takeRoom(record.key, totalSize(record.pieces));
  for (const Twin& twin : pool.twins) {
    if (twin.sink->write(record, goOn)) continue;
    pool.space.free(record.key);
    poolOf_.erase(record.key);
    return false;
  }
  return true;
}

std::optional<Bytes> PoolSeries::read(const ShardKey& key) {
  settled(true);
  if (!has(key) || poolOf_[key]->twins.empty()) return std::nullopt;
  const Twin& twin = poolOf_[key]->twins.front();
  return twin.directory->read(twin.name, key);
}

std::byte* PoolSeries::place(const ShardKey& key, std::size_t size) {
  return takeRoom(key, size).twins.at(0).sink->place(key, size);
}

void PoolSeries::eraseAllBut(const std::set<ShardKey>& wanted) {
  for (auto record = poolOf_.begin(); record != poolOf_.end();) {
    const auto [key, pool] = *record++;
    if (wanted.count(key) != 0) continue;
    for (const Twin& twin : pool->twins) twin.sink->erase(key);
    pool->space.free(key);
    poolOf_.erase(key);
  }
  // The newest stays, as the next record would only make it again.
  pools_.remove_if([&](Pool& pool) { return &pool != &pools_.back() && removeIfEmpty(pool); });
}

bool PoolSeries::removeIfEmpty(Pool& pool) {
  if (!pool.space.taken().empty()) return false;
  settled(true);
  for (const Twin& twin : std::exchange(pool.twins, {})) {
    twin.sink->close();
    twin.directory->remove({-1, 0, {}, twin.name});
  }
  return true;
}

bool PoolSeries::settled(bool wait) {
  bool all = true;
  for (Pool& pool : pools_) {
    for (const Twin& twin : pool.twins) {
      const bool done = twin.sink->settled(wait);
      if (done) noteError(pool, twin.sink->error());
      all = all && done;
    }
  }
  return all;
}

void PoolSeries::noteError(Pool& pool, const std::string& error) {
  pool.failed = pool.failed || !error.empty();
  if (error_.empty()) error_ = error;
}

// One that still has records may hold the last whole version, so its file stays.
void PoolSeries::forgetErrors() {
  settled(true);
  for (Pool& pool : pools_) {
    if (!pool.failed || removeIfEmpty(pool)) continue;
    for (const auto& [key, extent] : pool.space.taken()) poolOf_.erase(key);
    for (const Twin& twin : std::exchange(pool.twins, {})) twin.sink->close();
  }
  pools_.remove_if([](const Pool& pool) { return pool.failed; });
  error_.clear();
}

void PoolSeries::close() {
  settled(true);
  for (const Pool& pool : pools_) {
    for (const Twin& twin : pool.twins) twin.sink->close();
  }
}

std::size_t PoolSeries::bytes() const {
  std::size_t bytes = 0;
  for (const Pool& pool : pools_) bytes += pool.twins.size() * pool.space.bytes();
  return bytes;
}

}  // namespace ESR
