#include "SavedCheckpoint.hpp"

#include "comm/Collectives.hpp"
#include "comm/Warning.hpp"

namespace ESR {
namespace {

class ManifestFormat final : public VersionFormat {
  bool isMarker(const std::string& entry) const override { return entry == Manifest::entry; }

  int shardsOf(const Marker& marker) const override {
    const auto manifest = unpack<Manifest>(spanOf(marker.bytes));
    const bool plausible = manifest.owner == marker.key.shard && manifest.ranks <= mostShards &&
                           manifest.version == marker.key.version;
    return plausible ? manifest.ranks : 0;
  }

  std::vector<ShardKey> recordsOf(const Marker& marker, int shard,
                                  const Has& /*has*/) const override {
    // No record has this key, and another rank's manifest says nothing of this one's chunks.
    if (marker.key.shard != shard) return {{"", 0, -1}};
    const auto manifest = unpack<Manifest>(spanOf(marker.bytes));
    std::vector<ShardKey> keys;
    keys.reserve(manifest.chunks.size());
    for (const SavedChunk& chunk : manifest.chunks) keys.push_back(manifest.keyOf(chunk));
    return keys;
  }
};

}  // namespace

SavedCheckpoint::SavedCheckpoint(const PoolSet& set, bool atStart)
    : comm_(set.comm),
      search_(comm_, set.toSearch(), ManifestFormat(),
              atStart ? Scrutiny::Everything : Scrutiny::Records) {
  if (atStart) search_.takeOver(set);
  whole_ = search_.takeFurthest([](const FoundVersion& /*version*/) { return true; }, incomplete_);
  // A crash cannot leave these incomplete, so one of a rank's several pools must be missing.
  for (const FoundVersion& each : search_.versions()) {
    if (each.number > version() + 1) incomplete_.add(each.stamp, each.number);
  }
  if (lastVersion() <= version() + 1) return;
  warnOnce(rankIn(comm_) == 0, whole_ == nullptr
                                   ? "no checkpoint in the pools is whole"
                                   : "the newest checkpoints lack some of their pools");
}

std::vector<Manifest> SavedCheckpoint::manifestsOf(const std::vector<int>& ranks) const {
  if (whole_ == nullptr) return std::vector<Manifest>(ranks.size());
  std::vector<Manifest> manifests;
  for (const Bytes& marker : search_.markersOf(*whole_, ranks))
    manifests.push_back(marker.empty() ? Manifest() : unpack<Manifest>(spanOf(marker)));
  return manifests;
}

std::vector<std::optional<Bytes>> SavedCheckpoint::read(const std::string& name,
                                                        const std::vector<int>& ranks) const {
  if (whole_ == nullptr) return std::vector<std::optional<Bytes>>(ranks.size());
  std::vector<ShardKey> keys;
  for (const Manifest& manifest : manifestsOf(ranks)) {
    const SavedChunk* chunk = manifest.find(name);
    keys.push_back(chunk != nullptr ? manifest.keyOf(*chunk) : ShardKey{"", 0, -1});
  }
  std::vector<std::optional<Bytes>> chunks = search_.records().fetch(whole_->stamp, keys);
  bool damaged = false;
  for (std::size_t i = 0; i < keys.size(); ++i)
    damaged = damaged || (keys[i].shard >= 0 && !chunks[i]);
  if (onAnyRank(comm_, damaged))
    throw UnrecoverableFailure("ESR: a pool has been damaged while it was being restored from");
  return chunks;
}

}  // namespace ESR
