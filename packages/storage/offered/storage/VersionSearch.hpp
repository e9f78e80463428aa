// What the pools of all nodes hold, and which versions they make whole.
#pragma once

#include <set>

#include "storage/PoolSet.hpp"

namespace ESR {

// The record that ends a rank's part of a version. Its key has the version's number.
struct Marker {
  ShardKey key;
  Bytes bytes;

  auto fields() { return std::tie(key, bytes); }
};

// What a client's markers mean.
class VersionFormat {
 public:
  using Has = std::function<bool(const ShardKey&)>;
  static constexpr int mostShards = 1 << 24;

  virtual ~VersionFormat() = default;
  virtual bool isMarker(const std::string& entry) const = 0;
  // How many ranks wrote its version; 0 if that is of no interest. A checksum shows that a record
  // is as it was written, not that ESR wrote it, so this may throw std::out_of_range.
  virtual int shardsOf(const Marker& marker) const = 0;
  // The records that a shard needs. The marker is another shard's if its own was not found.
  virtual std::vector<ShardKey> recordsOf(const Marker& marker, int shard,
                                          const Has& has) const = 0;
};

struct FoundPool {
  PoolListing listing;
  std::string path;
  int finder = 0;
  int directory = 0;  // among the finder's; -1 for the records that it has decoded
  std::vector<Marker> markers = {};

  auto fields() { return std::tie(listing, path, finder, directory, markers); }
};

// Pools of any level combine, but never those of different stamps: a number can be written twice
// with different contents.
struct FoundVersion {
  std::uint64_t number = 0;
  int epoch = 0;
  std::uint64_t stamp = 0;
  int shards = 0;
  int snapshot = 0;                     // the number of a snapshot that has it, if one does
  std::map<int, Marker> markers = {};   // by shard; at least one
  std::vector<int> missingShards = {};  // none if it is whole
  bool needsParity = false;
};

// All ranks get the same answers.
class VersionSearch {
 public:
  // Collective. Verifies every record, and changes no file. MPI_COMM_NULL stands for one process.
  VersionSearch(MPI_Comm comm, PoolDirectories directories, const VersionFormat& format,
                Scrutiny scrutiny = Scrutiny::Everything);

  const std::vector<FoundPool>& pools() const { return pools_; }
  // The furthest first.
  const std::vector<FoundVersion>& versions() const { return versions_; }
  bool has(const FoundVersion& version, const ShardKey& key) const {
    return poolOf_.count({version.stamp, key}) != 0;
  }

  // Sets the history's epoch and snapshot number past all that were found. Throws InvalidInput for
  // a pool of another run, a newer format or a job that is running.
  void takeOver(const PoolSet& set) const;

  // Offers the whole versions to `take`, the furthest first, and returns the one that it takes.
  // Adds the pools to `retained` that may give more if a missing or damaged file is put back.
  const FoundVersion* takeFurthest(const std::function<bool(const FoundVersion&)>& take,
                                   Retained& retained) const;

  // Collective. The records that this rank asks for; nothing for one that is missing or damaged.
  std::vector<std::optional<Bytes>> fetch(const FoundVersion& version,
                                          const std::vector<ShardKey>& keys) const;

  // Collective. The `wanted` records of a stamp that no pool has, as far as the parity records of
  // these entries give them. Each comes to one rank.
  std::map<ShardKey, Bytes> decode(std::uint64_t stamp, const std::set<std::string>& entries,
                                   const std::function<bool(const ShardKey&)>& wanted) const;

 private:
  void examine(const VersionFormat& format, Scrutiny scrutiny);
  void shareWithAll(std::vector<FoundPool>& pools) const;
  void decodeWhatIsMissing(const VersionFormat& format);
  std::optional<Bytes> read(std::uint64_t stamp, const ShardKey& key) const;
  void findVersions(const VersionFormat& format);
  bool mayBecomeWhole(const FoundVersion& version) const;

  MPI_Comm comm_;
  PoolDirectories directories_;
  std::vector<FoundPool> pools_;
  std::vector<FoundPool> decodedPools_;
  // By stamp:
  std::map<std::pair<std::uint64_t, ShardKey>, const FoundPool*> poolOf_;
  std::map<std::uint64_t, std::map<ShardKey, Bytes>> decoded_;  // on this rank
  std::vector<FoundVersion> versions_;
};

}  // namespace ESR
