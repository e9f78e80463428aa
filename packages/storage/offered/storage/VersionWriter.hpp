// The commit of whatever outlives its rank. A version is some records of each rank, the last of
// which, its marker, says what the others are. It goes to the rank's pools, and may go to peers, as
// copies or as parity, and into a snapshot. The version before stays until all ranks have said that
// theirs is saved.
#pragma once

#include <deque>

#include "storage/ParityEncoder.hpp"
#include "storage/PeerCopies.hpp"
#include "storage/PoolSeries.hpp"
#include "storage/PoolSet.hpp"

namespace ESR {

class VersionWriter {
 public:
  struct Levels {
    bool peers = true;
    bool snapshot = false;
  };

  // Collective. Gives the set's epoch a new stamp, and creates no file yet.
  VersionWriter(PoolSet set, PoolDirectories directories, const std::vector<int>& domains,
                int mirrors);

  bool hasPeers() const { return peers.exist() || parity; }
  std::size_t bytesSent() const { return peers.bytesSent + (parity ? parity->bytesSent : 0); }

  // How many confirmed versions stay beside the one that is being saved.
  void keepVersions(std::size_t count) { versionsKept_ = count; }
  // Keeps a record of the pools that is part of no version.
  void keepForGood(const ShardKey& key) { forGood_.insert(key); }

  // On all ranks, with the same levels. Only new records are written. One without pieces is read
  // back from the pools if a peer or the snapshot needs it.
  void begin(const std::vector<Record>& records, Levels levels);
  // Whether this rank has done what it can of that. It may wait for peers in any case.
  bool isSaved(bool wait);
  // What has gone wrong in that, or empty.
  std::string error() const { return pools.error().empty() ? missing_ : pools.error(); }
  const std::string& snapshotError() const { return snapshotError_; }
  // Collective, once it is saved on all ranks. Older versions go when their room is needed, in case
  // this one gets damaged.
  void confirm();
  // On all ranks, in place of confirm().
  void abandon();

  // Ahead of a version, records can be written on another thread while no other call is made. Of an
  // entry's records the last stays. For `goOn` and the result, see PoolWriter::write().
  bool writeAhead(const Record& record, const std::function<bool()>& goOn = {});

  const PoolSet set;
  PoolSeries pools;
  std::optional<ParityEncoder> parity;
  PeerCopies peers;  // none beside parity

 private:
  using Keys = std::set<ShardKey>;

  void makeRoom();
  void writeParity(const std::vector<Record>& records);
  void beginSnapshot(const std::vector<Record>& records);
  Record withPieces(const Record& record);

  std::size_t versionsKept_ = 1;
  Keys forGood_;
  std::deque<Keys> confirmed_;
  // The last that went to the peers. This rank's own part stays too: a lost node takes others'
  // copies with it.
  Keys withPeers_;
  bool parityStands_ = false;  // of that
  Keys saving_;
  std::map<std::pair<std::string, int>, std::uint64_t> ahead_;  // by entry and shard
  Levels levels_{false, false};
  bool awaitingPeers_ = false;
  std::string missing_;
  std::optional<PoolSeries> snapshot_;
  std::string snapshotError_;
};

}  // namespace ESR
