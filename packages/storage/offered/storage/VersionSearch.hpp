// What the pools of all nodes hold, and which versions they make whole.
#pragma once

#include "storage/PoolSet.hpp"
#include "storage/RecordIndex.hpp"

namespace ESR {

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
  // Whether a shard's records may be torn although they are there.
  virtual bool isUnflushed(const Marker& /*marker*/, int /*shard*/, const Has& /*has*/) const {
    return false;
  }
};

// Pools of any level combine, but never those of different stamps: a number can be written twice
// with different contents.
struct FoundVersion {
  std::uint64_t number = 0;
  int epoch = 0;
  std::uint64_t stamp = 0;
  int shards = 0;
  int snapshot = 0;                     // the number of a snapshot that has it, if one does
  Marker marker = {};                   // of its lowest shard that has one
  std::vector<int> missingShards = {};  // none if it is whole
  int firstWithoutPool = -1;            // of those, in its epoch
  int owners = 0;                       // how many ranks have a pool with its stamp
  bool needsParity = false;
  bool unflushed = false;

  auto fields() {
    return std::tie(number, epoch, stamp, shards, snapshot, marker, missingShards, firstWithoutPool,
                    owners, needsParity, unflushed);
  }
};

class VersionSearch {
 public:
  // Collective. Verifies every record, and changes no file. MPI_COMM_NULL stands for one process.
  VersionSearch(MPI_Comm comm, PoolDirectories directories, const VersionFormat& format,
                Scrutiny scrutiny = Scrutiny::Everything);

  // Those that this rank has found.
  const std::vector<FoundPool>& pools() const { return pools_; }
  const RecordIndex& records() const { return records_; }
  // The furthest first, and the same on all ranks.
  const std::vector<FoundVersion>& versions() const { return versions_; }

  // Collective. Sets the history's epoch and snapshot number past all that were found. Throws
  // InvalidInput for a pool of another run, a newer format or a job that is running.
  void takeOver(const PoolSet& set) const;

  // Offers the whole versions to `take`, the furthest first, and returns the one that it takes.
  // Adds the pools to `retained` that may give more if a missing or damaged file is put back.
  const FoundVersion* takeFurthest(const std::function<bool(const FoundVersion&)>& take,
                                   Retained& retained) const;

  // Collective. The bytes of these shards' markers; none for one that is missing.
  std::vector<Bytes> markersOf(const FoundVersion& version, const std::vector<int>& shards) const;

 private:
  using Name = std::tuple<std::uint64_t, int, std::uint64_t>;  // the number, epoch and stamp

  void findVersions(const VersionFormat& format);
  void findUnsoundPools();
  // Returns whether that has given any rank a record.
  bool decodeWhatIsMissing(const VersionFormat& format);
  void checkShards(const VersionFormat& format);
  void checkShardsAtHome(const VersionFormat& format, FoundVersion& version) const;
  const Marker* markerAtHome(const FoundVersion& version, int shard) const;
  bool mayBecomeWhole(const FoundVersion& version) const;

  MPI_Comm comm_;
  std::vector<FoundPool> pools_;
  RecordIndex records_;
  std::map<Name, std::map<int, Marker>> markersAtHome_;        // by shard
  std::set<std::pair<std::uint64_t, int>> shardsWithRecords_;  // by stamp, of those at home
  std::vector<FoundPool> unsound_;                             // of all ranks, without their keys
  std::vector<FoundVersion> versions_;
};

}  // namespace ESR
