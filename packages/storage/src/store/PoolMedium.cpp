#include <utility>

#include "comm/Evidence.hpp"
#include "comm/Roster.hpp"
#include "storage/PoolMedium.hpp"
#include "storage/RecordIndex.hpp"

namespace ESR {

void PoolMedium::reserveForStaged(VersionWriter& writer, PoolPlan& plan) {
  if (writer.parity) {
    std::vector<ParityEncoder::Input> inputs;
    inputs.reserve(staged_.size());
    for (const auto& [key, bytes] : staged_)
      inputs.push_back(ParityEncoder::Input::of({key, {spanOf(bytes)}}));
    staged_.merge(writer.parity->encode(parityOfStore, inputs).records);
  }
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
  if (set.settings.parityGroupSize == 0 || lost.empty()) return;
  PoolDirectories directories = set.toSearch();
  std::vector<FoundPool> found;
  for (int number = 0; number < static_cast<int>(directories.size()); ++number) {
    for (PoolListing& pool : directories[number]->list(Scrutiny::Records))
      found.push_back({std::move(pool), {}, number});
    Evidence::heartbeat();
  }
  shards_.merge(RecordIndex(set.comm, std::move(directories), found)
                    .decode(
                        set.history.stamp, {parityOfVersion, parityOfStore},
                        [&](const ShardKey& key) { return indexOf(lost, key.shard) >= 0; },
                        Evidence::heartbeat));
}

}  // namespace ESR
