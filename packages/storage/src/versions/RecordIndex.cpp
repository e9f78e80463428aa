#include "storage/RecordIndex.hpp"

#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "parity/ParityDecoder.hpp"

namespace ESR {
namespace {

// A shard's own pool comes before its mirrors and snapshots.
template <class Places, class Place>
void addRecords(Places& places, const PoolListing& pool, const Place& place) {
  for (const ShardKey& key : pool.keys) {
    const auto [entry, isNew] = places.try_emplace({pool.stamp, key}, place);
    if (pool.name.owner == key.shard && pool.name.snapshot == 0) entry->second = place;
  }
}

}  // namespace

RecordIndex::RecordIndex(MPI_Comm comm, PoolDirectories directories,
                         const std::vector<FoundPool>& found)
    : comm_(comm),
      self_(comm != MPI_COMM_NULL ? rankIn(comm) : 0),
      ranks_(comm != MPI_COMM_NULL ? sizeOf(comm) : 1),
      directories_(std::move(directories)) {
  SparseExchange exchange;
  for (const FoundPool& pool : found) {
    const PoolListing& listing = pool.listing;
    addRecords(placeOf_, listing, std::pair(pool.directory, listing.name));
    std::map<int, FoundPool> forHome;
    const auto partFor = [&](int shard) -> FoundPool& {
      const FoundPool empty{{listing.name, listing.health, {}, listing.stamp, {}}, {}};
      return forHome.try_emplace(homeOf(shard), empty).first->second;
    };
    partFor(listing.name.owner);
    for (const ShardKey& key : listing.keys) partFor(key.shard).listing.keys.push_back(key);
    for (const Marker& marker : pool.markers) partFor(marker.key.shard).markers.push_back(marker);
    for (const auto& [home, part] : forHome) exchange.post(home, 0, pack(part));
  }
  for (const Message& message : exchange.deliver(comm_)) {
    atHome_.push_back(unpack<FoundPool>(spanOf(message.body)));
    addRecords(finderOf_, atHome_.back().listing, message.sender);
  }
}

std::vector<int> RecordIndex::shardsAtHome(int end) const {
  std::vector<int> shards;
  for (long long shard = self_; shard < end; shard += ranks_)
    shards.push_back(static_cast<int>(shard));
  return shards;
}

bool RecordIndex::has(std::uint64_t stamp, const ShardKey& key) const {
  return finderOf_.count({stamp, key}) != 0;
}

bool RecordIndex::isDecoded(std::uint64_t stamp, const ShardKey& key) const {
  return decoded_.count({stamp, key}) != 0;
}

// -1 for a record that no rank has.
std::vector<int> RecordIndex::findersOf(std::uint64_t stamp,
                                        const std::vector<ShardKey>& keys) const {
  return askRanks<int>(
      comm_, keys, [&](std::size_t i) { return homeOf(keys[i].shard); },
      [&](const ShardKey& key) { return has(stamp, key) ? finderOf_.at({stamp, key}) : -1; });
}

std::optional<Bytes> RecordIndex::read(const Name& name) const {
  if (const auto decoded = decoded_.find(name); decoded != decoded_.end()) return decoded->second;
  const auto& [directory, pool] = placeOf_.at(name);
  return directories_[directory]->read(pool, name.second);
}

std::vector<std::optional<Bytes>> RecordIndex::fetch(std::uint64_t stamp,
                                                     const std::vector<ShardKey>& keys) const {
  const std::vector<int> finders = findersOf(stamp, keys);
  SparseExchange exchange;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (finders[i] >= 0) exchange.post(finders[i], i, pack(keys[i]));
  }
  for (const Message& question : exchange.deliver(comm_)) {
    if (std::optional<Bytes> bytes = read({stamp, unpack<ShardKey>(spanOf(question.body))}))
      exchange.post(question.sender, question.label, std::move(*bytes));
  }
  std::vector<std::optional<Bytes>> records(keys.size());
  for (Message& answer : exchange.deliver(comm_)) records[answer.label] = std::move(answer.body);
  return records;
}

std::map<ShardKey, Bytes> RecordIndex::decode(std::uint64_t stamp,
                                              const std::set<std::string>& entries,
                                              const std::function<bool(const ShardKey&)>& wanted,
                                              const std::function<void()>& advancing) const {
  ParitySources sources;
  for (const auto& [name, place] : placeOf_) {
    if (name.first == stamp && entries.count(name.second.entry) != 0)
      sources.parity.push_back(name.second);
  }
  sources.read = [&](const ShardKey& key) {
    advancing();
    return read({stamp, key});
  };
  sources.findersOf = [&](const std::vector<ShardKey>& keys) { return findersOf(stamp, keys); };
  sources.receiverOf = [&](const ShardKey& key) { return wanted(key) ? homeOf(key.shard) : -1; };
  return decodeLostRecords(comm_, sources);
}

void RecordIndex::addDecoded(std::uint64_t stamp, std::map<ShardKey, Bytes> records) {
  for (auto& [key, bytes] : records) {
    finderOf_[{stamp, key}] = self_;
    decoded_[{stamp, key}] = std::move(bytes);
  }
}

}  // namespace ESR
