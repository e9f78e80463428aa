#include "storage/Survey.hpp"

#include <cstdio>
#include <set>

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"

namespace ESR {

struct SurveyedPool {
  PoolListing listing;
  std::string path;
  int finder = 0;
  int directory = 0;  // among the finder's
  std::vector<Manifest> manifests;
};

template <class Archive>
void transfer(Archive& archive, SurveyedPool& pool) {
  archive(pool.listing, pool.path, pool.finder, pool.directory, pool.manifests);
}

Survey::Survey(MPI_Comm comm, PoolDirectories directories, const std::string& runName,
               bool refuseForeign)
    : comm_(comm), depots_(std::move(directories)) {
  const std::vector<SurveyedPool> pools = gather(refuseForeign);
  failTogether(comm, [&] {
    for (const SurveyedPool& pool : pools) {
      if (refuseForeign) refuseIfForeign(pool.listing, pool.path, runName);
    }
  });
  noteIncomplete(pools, choose(pools));
  summary_ = broadcast(comm, 0, summary_);
  incomplete_ = broadcast(comm, 0, incomplete_);
}

// On rank 0.
std::vector<SurveyedPool> Survey::gather(bool withLocks) {
  SparseExchange exchange;
  for (int number = 0; number < static_cast<int>(depots_.size()); ++number) {
    PoolDirectory& directory = *depots_[number];
    for (const PoolListing& listing :
         directory.list(withLocks ? Scrutiny::Everything : Scrutiny::Records)) {
      SurveyedPool pool{listing, directory.pathOf(listing.name), rankIn(comm_), number, {}};
      for (const ShardKey& key : listing.keys) {
        const std::optional<Bytes> bytes =
            key.entry == Manifest::entry ? directory.read(listing.name, key) : std::nullopt;
        try {
          if (bytes) pool.manifests.push_back(unpack<Manifest>(spanOf(*bytes)));
        } catch (const std::out_of_range&) {
          pool.listing.health = PoolHealth::Damaged;
        }
      }
      exchange.post(0, 0, pack(pool));
    }
  }
  std::vector<SurveyedPool> pools;
  for (const Message& message : exchange.deliver(comm_))
    pools.push_back(unpack<SurveyedPool>(spanOf(message.body)));
  return pools;
}

// A rank's part may be put together from its own pools and its buddies', if all have one stamp.
std::optional<std::uint64_t> Survey::choose(const std::vector<SurveyedPool>& pools) {
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::map<int, const Manifest*>, std::greater<>>
      versions;
  std::map<std::pair<std::uint64_t, ShardKey>, Place> records;
  for (const SurveyedPool& pool : pools) {
    const PoolListing& listing = pool.listing;
    if (listing.health != PoolHealth::Sound)
      std::fprintf(stderr, "ESR: warning: %s is damaged\n", pool.path.c_str());
    summary_.lastEpoch = std::max(summary_.lastEpoch, listing.name.epoch);
    for (const ShardKey& key : listing.keys) {
      const auto [place, isNew] = records.try_emplace({listing.stamp, key});
      if (isNew || listing.name.owner == key.shard)
        place->second = {pool.finder, pool.directory, listing.name, key.version};
    }
    for (const Manifest& manifest : pool.manifests) {
      summary_.lastVersion = std::max(summary_.lastVersion, manifest.version);
      if (manifest.owner >= 0 && manifest.owner < manifest.ranks)
        versions[{manifest.version, listing.stamp}][manifest.owner] = &manifest;
    }
  }
  for (const auto& [name, manifests] : versions) {
    bool whole = static_cast<int>(manifests.size()) == manifests.begin()->second->ranks;
    for (const auto& [owner, manifest] : manifests) {
      for (const SavedChunk& chunk : manifest->chunks) {
        const auto record = records.find({name.second, manifest->keyOf(chunk)});
        whole = whole && record != records.end();
        if (whole) places_[{chunk.name, owner}] = record->second;
      }
    }
    if (whole) {
      summary_.ranks = static_cast<int>(manifests.size());
      summary_.wholeVersion = name.first;
      return name.second;
    }
    places_.clear();
  }
  if (hasOnlyParts()) std::fputs("ESR: warning: no checkpoint in the pools is whole\n", stderr);
  return std::nullopt;
}

// A crash in mid-checkpoint leaves a version incomplete for good, with all its pools at hand.
void Survey::noteIncomplete(const std::vector<SurveyedPool>& pools,
                            std::optional<std::uint64_t> chosen) {
  std::map<std::uint64_t, std::set<int>> owners;
  std::set<std::uint64_t> damaged;
  std::map<std::uint64_t, Manifest> newest;
  for (const SurveyedPool& pool : pools) {
    const PoolListing& listing = pool.listing;
    owners[listing.stamp].insert(listing.name.owner);
    if (listing.health != PoolHealth::Sound) damaged.insert(listing.stamp);
    if (listing.health != PoolHealth::Sound && listing.stamp != chosen)
      incomplete_.files.push_back(listing.name.text());
    for (const Manifest& manifest : pool.manifests) {
      if (manifest.version > newest[listing.stamp].version) newest[listing.stamp] = manifest;
    }
  }
  for (const auto& [stamp, manifest] : newest) {
    const bool atHand = damaged.count(stamp) == 0 &&
                        static_cast<int>(owners[stamp].size()) >= manifest.ranks &&
                        manifest.version <= summary_.wholeVersion + 1;
    if (manifest.version > summary_.wholeVersion && !atHand)
      incomplete_.groups.push_back({stamp, manifest.version});
  }
}

std::vector<std::string> Survey::namesOfThisRank() const {
  SparseExchange exchange;
  for (const auto& [chunk, place] : places_)
    exchange.post(chunk.second % sizeOf(comm_), 0, pack(chunk.first));
  std::vector<std::string> names;
  for (const Message& message : exchange.deliver(comm_))
    names.push_back(unpack<std::string>(spanOf(message.body)));
  return names;
}

// The askers write to rank 0, that to the finders, and those to the askers.
std::vector<std::optional<Bytes>> Survey::read(const std::string& name,
                                               const std::vector<int>& owners) {
  struct PendingOrder {
    Place place;
    int owner;
    int asker;
  };
  SparseExchange exchange;
  if (!owners.empty()) {
    exchange.post(0, 0, pack(name));
    exchange.post(0, 0, pack(owners));
  }
  const std::vector<Message> questions = exchange.deliver(comm_);
  for (std::size_t i = 0; i < questions.size(); i += 2) {
    const auto wanted = unpack<std::string>(spanOf(questions[i].body));
    std::uint64_t index = 0;
    for (const int owner : unpack<std::vector<int>>(spanOf(questions[i + 1].body))) {
      if (const auto found = places_.find({wanted, owner}); found != places_.end()) {
        exchange.post(found->second.finder, index,
                      pack(PendingOrder{found->second, owner, questions[i].sender}));
        exchange.post(found->second.finder, index, spanOf(questions[i].body));
      }
      ++index;
    }
  }
  const std::vector<Message> errands = exchange.deliver(comm_);
  std::string error;
  for (std::size_t i = 0; i < errands.size(); i += 2) {
    const auto pending = unpack<PendingOrder>(spanOf(errands[i].body));
    PoolDirectory& directory = *depots_.at(pending.place.directory);
    std::optional<Bytes> bytes = directory.read(
        pending.place.pool, keyOfChunk(unpack<std::string>(spanOf(errands[i + 1].body)),
                                       pending.place.checksum, pending.owner));
    if (bytes) exchange.post(pending.asker, errands[i].label, std::move(*bytes));
    if (!bytes)
      error = "ESR: " + directory.pathOf(pending.place.pool) +
              " has been damaged while it was being restored from";
  }
  std::vector<std::optional<Bytes>> chunks(owners.size());
  for (Message& message : exchange.deliver(comm_)) chunks[message.label] = std::move(message.body);
  if (error = firstMessage(comm_, error); !error.empty()) throw UnrecoverableFailure(error);
  return chunks;
}

}  // namespace ESR
