#include "storage/VersionSearch.hpp"

#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "comm/Warning.hpp"

namespace ESR {

namespace {

std::string whyForeign(const PoolListing& pool, const std::string& runName) {
  if (pool.health == PoolHealth::InUse) return "is in use by a job that is running";
  if (pool.health == PoolHealth::Inaccessible) return "cannot be opened, and may be another user's";
  if (pool.health == PoolHealth::NewerFormat) return "has a newer format than this ESR can read";
  if (pool.health == PoolHealth::Unreadable || pool.runName == runName) return {};
  return "belongs to the run \"" + pool.runName + "\", and this is \"" + runName + "\"";
}

}  // namespace

VersionSearch::VersionSearch(MPI_Comm comm, PoolDirectories directories,
                             const VersionFormat& format, Scrutiny scrutiny)
    : comm_(comm), directories_(std::move(directories)) {
  examine(format, scrutiny);
  if (comm != MPI_COMM_NULL) shareWithAll();
  for (std::size_t i = 0; i < pools_.size(); ++i) {
    const PoolListing& listing = pools_[i].listing;
    for (const ShardKey& key : listing.keys) {
      const auto [place, isNew] = poolOf_.try_emplace({listing.stamp, key}, i);
      if (listing.name.owner == key.shard && listing.name.snapshot == 0) place->second = i;
    }
  }
  findVersions(format);
}

void VersionSearch::examine(const VersionFormat& format, Scrutiny scrutiny) {
  for (int number = 0; number < static_cast<int>(directories_.size()); ++number) {
    PoolDirectory& directory = *directories_[number];
    for (const PoolListing& listing : directory.list(scrutiny)) {
      FoundPool& pool =
          pools_.emplace_back(FoundPool{listing, directory.pathOf(listing.name), 0, number});
      for (const ShardKey& key : listing.keys) {
        const auto bytes =
            format.isMarker(key.entry) ? directory.read(listing.name, key) : std::nullopt;
        if (!bytes) continue;
        const Marker marker{key, *bytes};
        try {
          if (format.shardsOf(marker) > key.shard) pool.markers.push_back(marker);
        } catch (const std::out_of_range&) {
          if (listing.health == PoolHealth::Sound) pool.listing.health = PoolHealth::Damaged;
        }
      }
    }
  }
}

void VersionSearch::shareWithAll() {
  SparseExchange exchange;
  for (const FoundPool& pool : std::exchange(pools_, {})) exchange.post(0, 0, pack(pool));
  // Several nodes may see one file.
  std::set<std::tuple<std::string, std::uint64_t, PoolHealth>> seen;
  for (const Message& message : exchange.deliver(comm_)) {
    auto pool = unpack<FoundPool>(spanOf(message.body));
    pool.finder = message.sender;
    if (seen.insert({pool.path, pool.listing.stamp, pool.listing.health}).second)
      pools_.push_back(std::move(pool));
  }
  pools_ = broadcast(comm_, 0, pools_);
}

void VersionSearch::findVersions(const VersionFormat& format) {
  std::map<std::tuple<std::uint64_t, int, std::uint64_t>, FoundVersion, std::greater<>> found;
  std::set<std::pair<std::uint64_t, int>> shardsWithRecords;
  for (const FoundPool& pool : pools_) {
    const auto& [name, health, runName, stamp, keys] = pool.listing;
    for (const ShardKey& key : keys) shardsWithRecords.emplace(stamp, key.shard);
    for (const Marker& marker : pool.markers) {
      FoundVersion& version = found[{marker.key.version, name.epoch, stamp}];
      if (version.markers.empty())
        version = {marker.key.version, name.epoch, stamp, format.shardsOf(marker)};
      version.snapshot = std::max(version.snapshot, name.snapshot);
      version.markers[marker.key.shard] = marker;
    }
  }
  for (auto& named : found) {
    FoundVersion& version = versions_.emplace_back(std::move(named.second));
    const auto isThere = [&](const ShardKey& key) { return has(version, key); };
    const auto isWhole = [&](int shard) {
      const auto own = version.markers.find(shard);
      const std::vector<ShardKey> keys = format.recordsOf(
          (own != version.markers.end() ? own : version.markers.begin())->second, shard, isThere);
      return std::all_of(keys.begin(), keys.end(), isThere);
    };
    for (int shard = 0; shard < version.shards; ++shard) {
      if (shardsWithRecords.count({version.stamp, shard}) == 0 || !isWhole(shard))
        version.missingShards.push_back(shard);
    }
  }
}

void VersionSearch::takeOver(const PoolSet& set) const {
  PoolHistory& history = set.history;
  history.epoch = std::max(history.epoch, 1);
  for (const FoundPool& pool : pools_) {
    if (const std::string why = whyForeign(pool.listing, set.settings.runName); !why.empty())
      throw InvalidInput("ESR: " + pool.path + " " + why + ". Choose another directory");
    history.epoch = std::max(history.epoch, pool.listing.name.epoch + 1);
    history.lastSnapshot = std::max(history.lastSnapshot, pool.listing.name.snapshot);
  }
}

// A kill in mid-save leaves a version incomplete for good, with all its pools at hand.
bool VersionSearch::mayBecomeWhole(const FoundVersion& version) const {
  std::set<int> owners;
  for (const FoundPool& pool : pools_) {
    if (pool.listing.stamp != version.stamp) continue;
    if (pool.listing.health != PoolHealth::Sound) return true;
    if (pool.listing.name.snapshot == 0) owners.insert(pool.listing.name.owner);
  }
  return static_cast<int>(owners.size()) < version.shards;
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
  for (const FoundPool& pool : pools_) {
    if (pool.listing.health == PoolHealth::Sound) continue;
    const bool superseded = pool.listing.health == PoolHealth::Damaged && taken != nullptr &&
                            pool.listing.stamp == taken->stamp;
    if (!superseded) retained.files.push_back(pool.listing.name.text());
    warnOnce(comm_ == MPI_COMM_NULL || rankIn(comm_) == 0,
             pool.path + " is damaged" + (superseded ? "" : ", and is left in place"));
  }
  return taken;
}

std::vector<std::optional<Bytes>> VersionSearch::fetch(const FoundVersion& version,
                                                       const std::vector<ShardKey>& keys) const {
  const auto poolWith = [&](const ShardKey& key) -> const FoundPool& {
    return pools_[poolOf_.at({version.stamp, key})];
  };
  SparseExchange exchange;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (has(version, keys[i])) exchange.post(poolWith(keys[i]).finder, i, pack(keys[i]));
  }
  for (const Message& question : exchange.deliver(comm_)) {
    const auto key = unpack<ShardKey>(spanOf(question.body));
    const FoundPool& pool = poolWith(key);
    if (std::optional<Bytes> bytes = directories_[pool.directory]->read(pool.listing.name, key))
      exchange.post(question.sender, question.label, std::move(*bytes));
  }
  std::vector<std::optional<Bytes>> records(keys.size());
  for (Message& answer : exchange.deliver(comm_)) records[answer.label] = std::move(answer.body);
  return records;
}

}  // namespace ESR
