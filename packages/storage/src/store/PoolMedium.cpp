#include <utility>

#include "comm/Evidence.hpp"
#include "comm/Roster.hpp"
#include "storage/PoolMedium.hpp"

namespace ESR {

void PoolMedium::reserveForStaged(PoolPlan& plan) const {
  for (const auto& [key, bytes] : staged_) plan.reserve(bytes.size());
}

void PoolMedium::moveStagedTo(VersionWriter& writer) {
  for (auto& [key, bytes] : std::exchange(staged_, {})) {
    writer.keepForGood(key);
    writer.pools.write(Record::of(key, std::move(bytes)));
  }
}

void PoolMedium::readLost(const PoolSet& set, const std::vector<int>& lost) {
  staged_.clear();
  shards_.clear();
  for (const auto& directory : set.toSearch()) {
    for (const PoolListing& pool : directory->list(Scrutiny::Directories)) {
      if (pool.stamp != set.history.stamp) continue;
      for (const ShardKey& key : pool.keys) {
        if (indexOf(lost, key.shard) < 0 || has(key)) continue;
        if (std::optional<Bytes> bytes = directory->read(pool.name, key))
          shards_[key] = std::move(*bytes);
        Evidence::heartbeat();
      }
    }
  }
}

}  // namespace ESR
