#include <utility>

#include "comm/Evidence.hpp"
#include "comm/Roster.hpp"
#include "storage/PoolMedium.hpp"
#include "storage/VersionSearch.hpp"

namespace ESR {
namespace {

class NoMarkers final : public VersionFormat {
  bool isMarker(const std::string& /*entry*/) const override { return false; }
  int shardsOf(const Marker& /*marker*/) const override { return 0; }
  std::vector<ShardKey> recordsOf(const Marker& /*marker*/, int /*shard*/,
                                  const Has& /*has*/) const override {
    return {};
  }
};

}  // namespace

void PoolMedium::reserveForStaged(VersionWriter& writer, PoolPlan& plan) {
  if (writer.parity) {
    std::vector<ParityEncoder::Input> inputs;
    for (const auto& [key, bytes] : staged_) {
      const Record record{key, {spanOf(bytes)}};
      inputs.push_back({key, bytes.size(), [record] { return record; }});
    }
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
  const VersionSearch search(set.comm, set.toSearch(), NoMarkers(), Scrutiny::Records);
  Evidence::heartbeat();
  shards_.merge(search.decode(set.history.stamp, {parityOfVersion, parityOfStore},
                              [&](const ShardKey& key) { return indexOf(lost, key.shard) >= 0; }));
}

}  // namespace ESR
