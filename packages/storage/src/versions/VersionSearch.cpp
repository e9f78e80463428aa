#include "storage/VersionSearch.hpp"

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "comm/Warning.hpp"
#include "storage/ParityEncoder.hpp"

namespace ESR {
namespace {

std::string whyForeign(const PoolListing& pool, const std::string& runName) {
  if (pool.health == PoolHealth::InUse) return "is in use by a job that is running";
  if (pool.health == PoolHealth::Inaccessible) return "cannot be opened, and may be another user's";
  if (pool.health == PoolHealth::NewerFormat) return "has a newer format than this ESR can read";
  if (pool.health == PoolHealth::Unreadable || pool.runName == runName) return {};
  return "belongs to the run \"" + pool.runName + "\", and this is \"" + runName + "\"";
}

// Nothing if it makes no sense.
std::optional<bool> isOfInterest(const Marker& marker, const VersionFormat& format) try {
  return format.shardsOf(marker) > marker.key.shard;
} catch (const std::out_of_range&) {
  return std::nullopt;
}

std::vector<FoundPool> examine(const PoolDirectories& directories, const VersionFormat& format,
                               Scrutiny scrutiny) {
  std::vector<FoundPool> pools;
  for (int number = 0; number < static_cast<int>(directories.size()); ++number) {
    PoolDirectory& directory = *directories[number];
    for (const PoolListing& listing : directory.list(scrutiny)) {
      FoundPool& pool =
          pools.emplace_back(FoundPool{listing, directory.pathOf(listing.name), number});
      for (const ShardKey& key : listing.keys) {
        const auto bytes =
            format.isMarker(key.entry) ? directory.read(listing.name, key) : std::nullopt;
        if (!bytes) continue;
        const std::optional<bool> counts = isOfInterest({key, *bytes}, format);
        if (counts.value_or(false)) pool.markers.push_back({key, *bytes});
        if (!counts && listing.health == PoolHealth::Sound)
          pool.listing.health = PoolHealth::Damaged;
      }
    }
  }
  return pools;
}

auto nameOf(const FoundVersion& version) {
  return std::tuple(version.number, version.epoch, version.stamp);
}

// Keeps the furthest first.
void addVersion(std::vector<FoundVersion>& versions, const FoundVersion& added) {
  const auto place = std::partition_point(versions.begin(), versions.end(), [&](const auto& each) {
    return nameOf(each) > nameOf(added);
  });
  if (place == versions.end() || nameOf(*place) != nameOf(added)) {
    versions.insert(place, added);
    return;
  }
  const int snapshot = std::max(place->snapshot, added.snapshot);
  if (added.marker.key.shard < place->marker.key.shard) *place = added;
  place->snapshot = snapshot;
}

void addFindings(FoundVersion& version, const FoundVersion& ofOthers) {
  std::vector<int>& missing = version.missingShards;
  const auto theirs =
      missing.insert(missing.end(), ofOthers.missingShards.begin(), ofOthers.missingShards.end());
  std::inplace_merge(missing.begin(), theirs, missing.end());
  if (version.firstWithoutPool < 0 ||
      (ofOthers.firstWithoutPool >= 0 && ofOthers.firstWithoutPool < version.firstWithoutPool))
    version.firstWithoutPool = ofOthers.firstWithoutPool;
  version.owners += ofOthers.owners;
  version.needsParity = version.needsParity || ofOthers.needsParity;
  version.unflushed = version.unflushed || ofOthers.unflushed;
}

}  // namespace

VersionSearch::VersionSearch(MPI_Comm comm, PoolDirectories directories,
                             const VersionFormat& format, Scrutiny scrutiny)
    : comm_(comm),
      pools_(examine(directories, format, scrutiny)),
      records_(comm, std::move(directories), pools_) {
  findUnsoundPools();
  findVersions(format);
  checkShards(format);
  if (decodeWhatIsMissing(format)) checkShards(format);
}

void VersionSearch::findUnsoundPools() {
  for (const FoundPool& pool : pools_) {
    if (pool.listing.health == PoolHealth::Sound) continue;
    unsound_.push_back({pool.listing, pool.path});
    unsound_.back().listing.keys.clear();
  }
  const auto all = mergeOverRanks(
      comm_, std::exchange(unsound_, {}),
      [](auto& into, const auto& from) { into.insert(into.end(), from.begin(), from.end()); });
  // Several nodes may see one file.
  std::set<std::tuple<std::string, std::uint64_t, PoolHealth>> seen;
  for (const FoundPool& pool : all) {
    if (seen.insert({pool.path, pool.listing.stamp, pool.listing.health}).second)
      unsound_.push_back(pool);
  }
}

void VersionSearch::findVersions(const VersionFormat& format) {
  for (const FoundPool& pool : records_.atHome()) {
    const auto& [name, health, runName, stamp, keys] = pool.listing;
    for (const ShardKey& key : keys) shardsWithRecords_.emplace(stamp, key.shard);
    for (const Marker& marker : pool.markers) {
      const FoundVersion version{marker.key.version,      name.epoch,    stamp,
                                 format.shardsOf(marker), name.snapshot, marker};
      addVersion(versions_, version);
      markersAtHome_[nameOf(version)][marker.key.shard] = marker;
    }
  }
  versions_ = mergeOverRanks(comm_, versions_, [](auto& into, const auto& from) {
    for (const FoundVersion& version : from) addVersion(into, version);
  });
}

void VersionSearch::checkShards(const VersionFormat& format) {
  for (FoundVersion& version : versions_) {
    version = {version.number, version.epoch,    version.stamp,
               version.shards, version.snapshot, version.marker};
    checkShardsAtHome(format, version);
  }
  versions_ = mergeOverRanks(comm_, versions_, [](auto& into, const auto& from) {
    for (std::size_t i = 0; i < into.size(); ++i) addFindings(into[i], from[i]);
  });
}

void VersionSearch::checkShardsAtHome(const VersionFormat& format, FoundVersion& version) const {
  std::set<int> owners;
  std::set<int> ownersInEpoch;
  for (const FoundPool& pool : records_.atHome()) {
    const PoolName& name = pool.listing.name;
    if (name.snapshot != 0 || !records_.isHome(name.owner)) continue;
    if (pool.listing.stamp == version.stamp) owners.insert(name.owner);
    if (name.epoch == version.epoch) ownersInEpoch.insert(name.owner);
  }
  version.owners = static_cast<int>(owners.size());

  const auto isThere = [&](const ShardKey& key) { return records_.has(version.stamp, key); };
  const auto isDecoded = [&](const ShardKey& key) {
    return records_.isDecoded(version.stamp, key);
  };
  for (const int shard : records_.shardsAtHome(version.shards)) {
    if (shardsWithRecords_.count({version.stamp, shard}) != 0) {
      const Marker* own = markerAtHome(version, shard);
      const Marker& marker = own != nullptr ? *own : version.marker;
      const std::vector<ShardKey> keys = format.recordsOf(marker, shard, isThere);
      version.needsParity = version.needsParity || std::any_of(keys.begin(), keys.end(), isDecoded);
      version.unflushed = version.unflushed || format.isUnflushed(marker, shard, isThere);
      if (std::all_of(keys.begin(), keys.end(), isThere)) continue;
    }
    version.missingShards.push_back(shard);
    if (version.firstWithoutPool < 0 && ownersInEpoch.count(shard) == 0)
      version.firstWithoutPool = shard;
  }
}

const Marker* VersionSearch::markerAtHome(const FoundVersion& version, int shard) const {
  const auto markers = markersAtHome_.find(nameOf(version));
  const bool there = markers != markersAtHome_.end() && markers->second.count(shard) != 0;
  return there ? &markers->second.at(shard) : nullptr;
}

bool VersionSearch::decodeWhatIsMissing(const VersionFormat& format) {
  std::map<std::uint64_t, int> epochOfStamp;
  for (const FoundVersion& version : versions_) {
    if (!version.missingShards.empty()) epochOfStamp[version.stamp] = version.epoch;
  }
  bool any = false;
  for (const auto& [stamp, epoch] : epochOfStamp) {
    std::map<ShardKey, Bytes> decoded =
        records_.decode(stamp, {parityOfVersion}, [](const ShardKey& /*key*/) { return true; });
    for (const auto& [key, bytes] : decoded) {
      any = true;
      shardsWithRecords_.emplace(stamp, key.shard);
      if (format.isMarker(key.entry) && isOfInterest({key, bytes}, format).value_or(false))
        markersAtHome_[{key.version, epoch, stamp}][key.shard] = {key, bytes};
    }
    records_.addDecoded(stamp, std::move(decoded));
  }
  return comm_ == MPI_COMM_NULL || epochOfStamp.empty() ? any : onAnyRank(comm_, any);
}

void VersionSearch::takeOver(const PoolSet& set) const {
  PoolHistory& history = set.history;
  std::string refusal;
  int epoch = std::max(history.epoch, 1);
  int snapshot = history.lastSnapshot;
  for (const FoundPool& pool : pools_) {
    const std::string why = whyForeign(pool.listing, set.settings.runName);
    if (refusal.empty() && !why.empty()) refusal = pool.path + " " + why;
    epoch = std::max(epoch, pool.listing.name.epoch + 1);
    snapshot = std::max(snapshot, pool.listing.name.snapshot);
  }
  refusal = firstMessage(set.comm, refusal);
  if (!refusal.empty()) throw InvalidInput("ESR: " + refusal + ". Choose another directory");
  history.epoch = static_cast<int>(maxOverRanks(set.comm, epoch));
  history.lastSnapshot = static_cast<int>(maxOverRanks(set.comm, snapshot));
}

// A kill in mid-save leaves a version incomplete for good, with all its pools at hand.
bool VersionSearch::mayBecomeWhole(const FoundVersion& version) const {
  return version.owners < version.shards ||
         std::any_of(
             unsound_.begin(), unsound_.end(),
             [&](const FoundPool& pool) { return pool.listing.stamp == version.stamp; });
}

const FoundVersion* VersionSearch::takeFurthest(
    const std::function<bool(const FoundVersion&)>& take, Retained& retained) const {
  const FoundVersion* taken = nullptr;
  for (auto version = versions_.begin(); version != versions_.end() && taken == nullptr;
       ++version) {
    if (version->missingShards.empty() && take(*version)) {
      taken = &*version;
    } else if (mayBecomeWhole(*version)) {
      retained.add(version->stamp, version->number);
    }
  }
  for (const FoundPool& pool : unsound_) {
    const bool superseded = pool.listing.health == PoolHealth::Damaged && taken != nullptr &&
                            pool.listing.stamp == taken->stamp;
    if (!superseded) retained.files.push_back(pool.listing.name.text());
    warnOnce(comm_ == MPI_COMM_NULL || rankIn(comm_) == 0,
             pool.path + " is damaged" + (superseded ? "" : ", and is left in place"));
  }
  return taken;
}

std::vector<Bytes> VersionSearch::markersOf(const FoundVersion& version,
                                            const std::vector<int>& shards) const {
  return askRanks<Bytes>(
      comm_, shards, [&](std::size_t i) { return records_.homeOf(shards[i]); },
      [&](int shard) {
        const Marker* marker = markerAtHome(version, shard);
        return marker != nullptr ? marker->bytes : Bytes();
      });
}

}  // namespace ESR
