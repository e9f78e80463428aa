#include "storage/VersionSearch.hpp"

#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "comm/Warning.hpp"
#include "parity/ParityDecoder.hpp"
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

void addMarker(FoundPool& pool, Marker marker, const VersionFormat& format) try {
  if (format.shardsOf(marker) > marker.key.shard) pool.markers.push_back(std::move(marker));
} catch (const std::out_of_range&) {
  if (pool.listing.health == PoolHealth::Sound) pool.listing.health = PoolHealth::Damaged;
}

}  // namespace

VersionSearch::VersionSearch(MPI_Comm comm, PoolDirectories directories,
                             const VersionFormat& format, Scrutiny scrutiny)
    : comm_(comm), directories_(std::move(directories)) {
  examine(format, scrutiny);
  shareWithAll(pools_);
  for (const FoundPool& pool : pools_) {
    const PoolListing& listing = pool.listing;
    for (const ShardKey& key : listing.keys) {
      const auto [place, isNew] = poolOf_.try_emplace({listing.stamp, key}, &pool);
      if (listing.name.owner == key.shard && listing.name.snapshot == 0) place->second = &pool;
    }
  }
  findVersions(format);
  decodeWhatIsMissing(format);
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
        if (bytes) addMarker(pool, {key, *bytes}, format);
      }
    }
  }
}

void VersionSearch::shareWithAll(std::vector<FoundPool>& pools) const {
  if (comm_ == MPI_COMM_NULL) return;
  SparseExchange exchange;
  for (const FoundPool& pool : std::exchange(pools, {})) exchange.post(0, 0, pack(pool));
  // Several nodes may see one file.
  std::set<std::tuple<std::string, std::uint64_t, PoolHealth>> seen;
  for (const Message& message : exchange.deliver(comm_)) {
    auto pool = unpack<FoundPool>(spanOf(message.body));
    pool.finder = message.sender;
    if (pool.directory < 0 ||
        seen.insert({pool.path, pool.listing.stamp, pool.listing.health}).second)
      pools.push_back(std::move(pool));
  }
  pools = broadcast(comm_, 0, pools);
}

void VersionSearch::decodeWhatIsMissing(const VersionFormat& format) {
  std::map<std::uint64_t, int> epochOfStamp;
  for (const FoundVersion& version : versions_) {
    const auto next = poolOf_.lower_bound({version.stamp, {parityOfVersion}});
    const bool hasParity = next != poolOf_.end() && next->first.first == version.stamp &&
                           next->first.second.entry == parityOfVersion;
    if (hasParity && !version.missingShards.empty()) epochOfStamp[version.stamp] = version.epoch;
  }
  if (epochOfStamp.empty()) return;
  for (const auto& [stamp, epoch] : epochOfStamp) {
    decoded_[stamp] = decode(stamp, {parityOfVersion}, [](const ShardKey&) { return true; });
    if (decoded_[stamp].empty()) continue;
    const PoolListing listing{{0, epoch}, PoolHealth::Sound, {}, stamp, keysOf(decoded_[stamp])};
    FoundPool& pool = decodedPools_.emplace_back(FoundPool{listing, {}, 0, -1});
    for (const auto& [key, bytes] : decoded_[stamp]) {
      if (format.isMarker(key.entry)) addMarker(pool, {key, bytes}, format);
    }
  }
  shareWithAll(decodedPools_);
  for (const FoundPool& pool : decodedPools_) {
    for (const ShardKey& key : pool.listing.keys) poolOf_[{pool.listing.stamp, key}] = &pool;
  }
  findVersions(format);
}

std::map<ShardKey, Bytes> VersionSearch::decode(
    std::uint64_t stamp, const std::set<std::string>& entries,
    const std::function<bool(const ShardKey&)>& wanted) const {
  const int self = comm_ != MPI_COMM_NULL ? rankIn(comm_) : 0;
  const int ranks = comm_ != MPI_COMM_NULL ? sizeOf(comm_) : 1;
  ParitySources sources;
  for (const auto& [name, pool] : poolOf_) {
    if (name.first == stamp && entries.count(name.second.entry) != 0 && pool->finder == self)
      sources.parity.push_back(name.second);
  }
  sources.read = [&](const ShardKey& key) { return read(stamp, key); };
  sources.finderOf = [&](const ShardKey& key) {
    const auto found = poolOf_.find({stamp, key});
    return found != poolOf_.end() ? std::optional(found->second->finder) : std::nullopt;
  };
  sources.receiverOf = [&](const ShardKey& key) {
    return wanted(key) ? std::optional(key.shard % ranks) : std::nullopt;
  };
  return decodeLostRecords(comm_, sources);
}

// On the record's finder.
std::optional<Bytes> VersionSearch::read(std::uint64_t stamp, const ShardKey& key) const {
  const FoundPool& pool = *poolOf_.at({stamp, key});
  if (pool.directory < 0) return decoded_.at(stamp).at(key);
  return directories_[pool.directory]->read(pool.listing.name, key);
}

void VersionSearch::findVersions(const VersionFormat& format) {
  std::map<std::tuple<std::uint64_t, int, std::uint64_t>, FoundVersion, std::greater<>> found;
  std::set<std::pair<std::uint64_t, int>> shardsWithRecords;
  for (const auto* pools : {&pools_, &decodedPools_}) {
    for (const FoundPool& pool : *pools) {
      const auto& [name, health, runName, stamp, keys] = pool.listing;
      for (const ShardKey& key : keys) shardsWithRecords.emplace(stamp, key.shard);
      for (const Marker& marker : pool.markers) {
        FoundVersion& version = found[{marker.key.version, name.epoch, stamp}];
        if (version.markers.empty())
          version = {marker.key.version, name.epoch, stamp, format.shardsOf(marker)};
        version.snapshot = std::max(version.snapshot, name.snapshot);
        version.markers[marker.key.shard] = marker;
        version.needsParity = version.needsParity || pool.directory < 0;
      }
    }
  }
  versions_.clear();
  for (auto& named : found) {
    FoundVersion& version = versions_.emplace_back(std::move(named.second));
    const auto isThere = [&](const ShardKey& key) {
      const auto place = poolOf_.find({version.stamp, key});
      if (place == poolOf_.end()) return false;
      version.needsParity = version.needsParity || place->second->directory < 0;
      return true;
    };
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
  SparseExchange exchange;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (has(version, keys[i]))
      exchange.post(poolOf_.at({version.stamp, keys[i]})->finder, i, pack(keys[i]));
  }
  for (const Message& question : exchange.deliver(comm_)) {
    if (std::optional<Bytes> bytes = read(version.stamp, unpack<ShardKey>(spanOf(question.body))))
      exchange.post(question.sender, question.label, std::move(*bytes));
  }
  std::vector<std::optional<Bytes>> records(keys.size());
  for (Message& answer : exchange.deliver(comm_)) records[answer.label] = std::move(answer.body);
  return records;
}

}  // namespace ESR
