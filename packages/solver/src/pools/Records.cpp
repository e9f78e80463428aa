#include "solver/Records.hpp"

#include <set>

#include "comm/Wire.hpp"
#include "linalg/Matrices.hpp"

namespace ESR {
namespace {

// A checksum shows that a record is as it was written, not that ESR wrote it.
bool isPlausible(const Description& description) {
  const std::size_t width = description.scalars.scale.size();
  constexpr std::int64_t mostShards = 1 << 24;
  return description.shards > 0 && description.shards <= mostShards &&
         description.scalars.iteration >= 0 && width > 0 &&
         description.scalars.rho.size() == width && description.scalars.beta.size() == width &&
         description.scalars.residualNorm.size() == width &&
         description.initialResidual.size() == width &&
         (description.magnification.empty() || description.magnification.size() == width) &&
         (description.scalars.rhoToRegain.empty() ||
          description.scalars.rhoToRegain.size() == width);
}

void noteShards(const FoundPool& pool, int index, FoundGeneration& generation,
                std::set<int>& withP) {
  const std::set<ShardKey> keys(pool.listing.keys.begin(), pool.listing.keys.end());
  const int iteration = generation.description.scalars.iteration;
  for (const ShardKey& key : keys) {
    const auto has = [&](Field field) {
      return keys.count(Records::vectors(field, iteration, key.shard)) != 0;
    };
    if (key.entry != Records::rows(0).entry || key.shard >= generation.description.shards ||
        !has(Field::P))
      continue;
    withP.insert(key.shard);
    if (!has(Field::X) || !has(Field::R)) continue;
    if (generation.poolOfShard[key.shard] < 0) generation.poolOfShard[key.shard] = index;
    generation.snapshot = std::max(generation.snapshot, pool.listing.name.snapshot);
  }
}

}  // namespace

Bytes Records::packRows(const Map& map) {
  Bytes bytes(localRows(map) * sizeof(std::int64_t));
  std::byte* next = bytes.data();
  for (const std::int64_t row : globalRowsOf(map)) next = storeUnaligned(next, row);
  return bytes;
}

ShardKey Records::vectors(Field field, int iteration, int shard) {
  const char* name = field == Field::X ? "x" : field == Field::R ? "r" : "p";
  return {name,
          static_cast<unsigned long long>(field == Field::PreviousP ? iteration - 1 : iteration),
          shard};
}

std::vector<FoundPool> examine(PoolDirectory& directory, Scrutiny scrutiny) {
  std::vector<FoundPool> pools;
  for (const PoolListing& listing : directory.list(scrutiny)) {
    FoundPool& pool =
        pools.emplace_back(FoundPool{listing, directory.pathOf(listing.name), 0, 0, {}});
    for (const ShardKey& key : listing.keys) {
      if (key.entry != Records::description(0, 0).entry) continue;
      const std::optional<Bytes> bytes = directory.read(listing.name, key);
      try {
        if (bytes) pool.descriptions.push_back(unpack<Description>(spanOf(*bytes)));
        if (bytes && !isPlausible(pool.descriptions.back())) pool.descriptions.pop_back();
      } catch (const std::out_of_range&) {
        pool.listing.health = PoolHealth::Damaged;
      }
    }
  }
  return pools;
}

std::vector<int> FoundGeneration::missingShards() const {
  std::vector<int> missing;
  for (std::size_t shard = 0; shard < poolOfShard.size(); ++shard) {
    if (poolOfShard[shard] < 0) missing.push_back(static_cast<int>(shard));
  }
  return missing;
}

std::vector<FoundGeneration> generationsIn(const std::vector<FoundPool>& pools) {
  std::map<std::tuple<int, int, std::uint64_t>, FoundGeneration, std::greater<>> found;
  for (const FoundPool& pool : pools) {
    for (const Description& description : pool.descriptions) {
      const int epoch = pool.listing.name.epoch;
      const auto [entry, isNew] =
          found.try_emplace({description.scalars.iteration, epoch, pool.listing.stamp});
      if (isNew)
        entry->second = {epoch,
                         pool.listing.stamp,
                         pool.listing.runName,
                         description,
                         0,
                         std::vector<int>(description.shards, -1),
                         0};
    }
  }
  std::vector<FoundGeneration> generations;
  for (auto& [name, generation] : found) {
    std::set<int> withP;
    for (std::size_t i = 0; i < pools.size(); ++i) {
      if (pools[i].listing.stamp == generation.stamp)
        noteShards(pools[i], static_cast<int>(i), generation, withP);
    }
    for (const int shard : generation.missingShards())
      generation.shardsWithoutX += static_cast<int>(withP.count(shard));
    generations.push_back(std::move(generation));
  }
  return generations;
}

}  // namespace ESR
