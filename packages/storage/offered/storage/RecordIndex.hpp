// Which rank can read which record, of all the pools that the ranks have found. No rank knows it
// all: what concerns a shard goes to its *home*, the rank with the shard's number modulo the ranks.
#pragma once

#include <set>

#include "storage/PoolDirectory.hpp"

namespace ESR {

// The record that ends a rank's part of a version. Its key has the version's number.
struct Marker {
  ShardKey key;
  Bytes bytes;

  auto fields() { return std::tie(key, bytes); }
};

struct FoundPool {
  PoolListing listing;
  std::string path;
  int directory = 0;  // among those of the rank that has found it
  std::vector<Marker> markers = {};

  auto fields() { return std::tie(listing, path, directory, markers); }
};

class RecordIndex {
 public:
  // Collective. MPI_COMM_NULL stands for one process. `found` are this rank's pools.
  RecordIndex(MPI_Comm comm, PoolDirectories directories, const std::vector<FoundPool>& found);

  int homeOf(int shard) const { return static_cast<int>(static_cast<unsigned>(shard) % ranks_); }
  bool isHome(int shard) const { return homeOf(shard) == self_; }
  // Those at home here, below `end`.
  std::vector<int> shardsAtHome(int end) const;

  // Of all pools, the keys and markers that are at home here. A pool is also at its owner's home.
  const std::vector<FoundPool>& atHome() const { return atHome_; }
  // These two answer for the shards at home here.
  bool has(std::uint64_t stamp, const ShardKey& key) const;
  bool isDecoded(std::uint64_t stamp, const ShardKey& key) const;

  // Collective. The records that this rank asks for; nothing for one that is missing or damaged.
  std::vector<std::optional<Bytes>> fetch(std::uint64_t stamp,
                                          const std::vector<ShardKey>& keys) const;
  // Collective. The `wanted` records that no pool has, as far as the parity records of these
  // entries give them. Each comes to its home.
  std::map<ShardKey, Bytes> decode(
      std::uint64_t stamp, const std::set<std::string>& entries,
      const std::function<bool(const ShardKey&)>& wanted,
      const std::function<void()>& advancing = [] {}) const;
  // For the result of that.
  void addDecoded(std::uint64_t stamp, std::map<ShardKey, Bytes> records);

 private:
  using Name = std::pair<std::uint64_t, ShardKey>;  // with the stamp

  std::vector<int> findersOf(std::uint64_t stamp, const std::vector<ShardKey>& keys) const;
  std::optional<Bytes> read(const Name& name) const;

  MPI_Comm comm_;
  int self_;
  unsigned ranks_;
  PoolDirectories directories_;
  std::map<Name, std::pair<int, PoolName>> placeOf_;  // those found here: a directory and a pool
  std::vector<FoundPool> atHome_;
  std::map<Name, int> finderOf_;  // those at home here
  std::map<Name, Bytes> decoded_;
};

}  // namespace ESR
