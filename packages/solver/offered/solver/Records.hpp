// What a solve keeps in its pools, and which generations those make whole. Part of format 1.
#pragma once

#include "ESR_TpetraTypes.hpp"
#include "solver/Policy.hpp"
#include "solver/Signature.hpp"
#include "storage/PoolDirectory.hpp"

namespace ESR {

// A record's version is its iteration, and its shard the rank that owned the rows.
namespace Records {

// The global rows of a shard, as 64-bit integers.
inline ShardKey rows(int shard) {
  return {"rows", 0, shard};
}
Bytes packRows(const Map& map);

// One vector's rows of a shard, column after column. PreviousP is the P of the iteration before.
ShardKey vectors(Field field, int iteration, int shard);

// A Description, which each shard's owner writes after the vectors.
inline ShardKey description(int iteration, int shard) {
  return {"generation", static_cast<unsigned long long>(iteration), shard};
}

}  // namespace Records

struct Description {
  std::int64_t shards = 0;
  std::int64_t rows = 0;
  Scalars scalars;
  PerColumn initialResidual;
  Signature signature;           // of the system
  PerColumn magnification = {};  // of the vectors and scalars; empty for none
};

template <class Archive>
void transfer(Archive& archive, Description& description) {
  Scalars& scalars = description.scalars;
  Signature& signature = description.signature;
  archive(description.shards, description.rows, scalars.iteration, scalars.rho, scalars.beta,
          scalars.residualNorm, scalars.scale, description.initialResidual, signature.sums,
          signature.magnitudes);
  // A stored description may end before any of these.
  for (PerColumn* field : {&description.magnification, &scalars.rhoToRegain, &signature.logarithms})
    if (!archive.hasEnded()) archive(*field);
}

// A pool, as one of the ranks found it.
struct FoundPool {
  PoolListing listing;
  std::string path;
  int finder = 0;
  int directory = 0;  // among the finder's
  std::vector<Description> descriptions;
};

template <class Archive>
void transfer(Archive& archive, FoundPool& pool) {
  archive(pool.listing, pool.path, pool.finder, pool.directory, pool.descriptions);
}

// Verifies every record.
std::vector<FoundPool> examine(PoolDirectory& directory, Scrutiny scrutiny = Scrutiny::Everything);

struct FoundGeneration {
  int epoch = 0;
  std::uint64_t stamp = 0;
  std::string runName;
  Description description;
  int snapshot = 0;  // the number of the snapshot that has it, if one does
  // For each shard, a pool that has its rows, x, r and p; or -1.
  std::vector<int> poolOfShard;
  int shardsWithoutX = 0;  // among those with -1, the ones that have a p

  std::vector<int> missingShards() const;
  bool resumable() const { return missingShards().empty(); }
};

// Furthest first. Pools of any level combine, but never those of different stamps: an iteration can
// be written twice with different contents.
std::vector<FoundGeneration> generationsIn(const std::vector<FoundPool>& pools);

}  // namespace ESR
