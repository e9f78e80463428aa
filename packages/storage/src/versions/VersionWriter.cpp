#include "storage/VersionWriter.hpp"

#include <numeric>
#include <utility>

#include "comm/Collectives.hpp"

namespace ESR {
namespace {

PoolPlan withNewStamp(const PoolSet& set) {
  set.history.stamp = drawStamp(set.comm);
  return {set.settings.runName, set.history.stamp, 0, 0, set.settings.bytesPerSecond};
}

std::optional<ParityEncoder> parityFor(const PoolSet& set, const std::vector<int>& domainsOfRanks,
                                       int mirrors) {
  const std::vector<int> domains = set.domainsForParity(domainsOfRanks, mirrors);
  if (domains.empty()) return std::nullopt;
  std::vector<int> ranks(domains.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  return ParityEncoder(set.comm, domains, ranks, set.settings.parityGroupSize, mirrors);
}

}  // namespace

VersionWriter::VersionWriter(PoolSet given, PoolDirectories directories,
                             const std::vector<int>& domains, int mirrors)
    : set(std::move(given)),
      pools(std::move(directories), {0, set.history.epoch, rankIn(set.comm)}, withNewStamp(set)),
      parity(parityFor(set, domains, mirrors)),
      peers(set.comm, domains, set.settings.onStorageRanks || parity ? 0 : mirrors) {}

void VersionWriter::begin(const std::vector<Record>& records, Levels levels) {
  levels_ = {levels.peers && hasPeers(), levels.snapshot};
  const bool copies = levels_.peers && !parity;
  missing_.clear();
  saving_.clear();
  for (const Record& record : records) saving_.insert(record.key);
  makeRoom();
  for (const Record& record : records) {
    if (copies && !peers.have(record.key)) {
      // One that cannot be read back is missed by the peer.
      if (Record copy = withPieces(record); !copy.pieces.empty()) peers.send(std::move(copy));
    }
    if (!record.pieces.empty()) pools.write(record);
  }
  awaitingPeers_ = copies;
  if (copies) peers.endVersion({saving_.begin(), saving_.end()});
  if (levels_.peers && parity) writeParity(records);
  if (levels_.snapshot) beginSnapshot(records);
}

void VersionWriter::writeParity(const std::vector<Record>& records) {
  std::vector<ParityEncoder::Input> inputs;
  inputs.reserve(records.size());
  for (const Record& record : records) {
    inputs.push_back({record.key,
                      record.pieces.empty() ? pools.sizeOf(record.key) : totalSize(record.pieces),
                      [&] { return withPieces(record); }});
  }
  ParityEncoder::Checks checks =
      parity.value().encode(parityOfVersion, inputs, parityStands_ ? withPeers_ : Keys());
  saving_.insert(checks.keys.begin(), checks.keys.end());
  for (auto& [key, bytes] : checks.records) pools.write(Record::of(key, std::move(bytes)));
  if (!checks.unread.empty()) missing_ = checks.unread + " cannot be read back";
}

Record VersionWriter::withPieces(const Record& record) {
  std::optional<Bytes> bytes = record.pieces.empty() ? pools.read(record.key) : std::nullopt;
  return bytes ? Record::of(record.key, std::move(*bytes)) : record;
}

void VersionWriter::beginSnapshot(const std::vector<Record>& records) {
  PoolPlan plan{set.settings.runName, set.history.stamp};
  for (const Record& record : records) plan.reserve(pools.sizeOf(record.key));
  PoolDirectories directory;
  directory.push_back(set.ofSnapshots());
  const PoolName name{++set.history.lastSnapshot, set.history.epoch, rankIn(set.comm)};
  snapshotError_ = snapshot_.emplace(std::move(directory), name, plan).open(plan);
  for (auto record = records.begin(); record != records.end() && snapshotError_.empty(); ++record) {
    const Record copy = withPieces(*record);
    if (copy.pieces.empty()) snapshotError_ = copy.key.entry + " cannot be read back";
    if (snapshotError_.empty()) snapshot_->write({copy.key, copy.pieces, record->owner});
  }
}

bool VersionWriter::isSaved(bool wait) {
  if (std::exchange(awaitingPeers_, false)) {
    for (const ShardKey& key : peers.awaitVersion()) saving_.insert(key);
    while (const std::optional<Record> record = peers.takeArrival()) {
      if (saving_.count(record->key) != 0) pools.write(*record);
    }
  }
  for (const ShardKey& key : saving_) {
    if (!pools.has(key)) missing_ = "a copy of the record \"" + key.entry + "\" is missing";
  }
  if (snapshot_ && snapshot_->settled(wait)) {
    if (snapshotError_.empty()) snapshotError_ = snapshot_->error();
    snapshot_.reset();
  }
  return pools.settled(wait) && !snapshot_;
}

void VersionWriter::confirm() {
  if (levels_.peers) withPeers_ = saving_;
  parityStands_ = parityStands_ || levels_.peers;
  confirmed_.push_back(std::exchange(saving_, {}));
  if (confirmed_.size() > versionsKept_) confirmed_.pop_front();
  const int self = rankIn(set.comm);
  for (auto each = ahead_.begin(); each != ahead_.end();)
    each = levels_.peers || each->first.second == self ? ahead_.erase(each) : std::next(each);
  // An older snapshot must outlive a newer one that some rank could not write.
  if (std::exchange(levels_, {false, false}).snapshot &&
      onAllRanks(set.comm, snapshotError_.empty()))
    set.ofSnapshots()->remove({-1, set.history.lastSnapshot - set.settings.snapshotsKept});
}

// One rank and its copies of the others' records could make the failed version whole.
void VersionWriter::abandon() {
  peers.forget();
  parityStands_ = false;
  missing_.clear();
  saving_.clear();
  ahead_.clear();
  makeRoom();
  pools.forgetErrors();
  const PoolName snapshot{set.history.lastSnapshot, set.history.epoch, rankIn(set.comm)};
  if (std::exchange(levels_, {false, false}).snapshot)
    set.ofSnapshots()->remove({-1, 0, {}, snapshot});
}

bool VersionWriter::writeAhead(const Record& record, const std::function<bool()>& goOn) {
  ahead_[{record.key.entry, record.key.shard}] = record.key.version;
  if (pools.has(record.key)) return true;
  makeRoom();
  return pools.write({record.key, record.pieces}, goOn);
}

void VersionWriter::makeRoom() {
  Keys wanted = forGood_;
  for (const Keys* keys : {&withPeers_, &saving_}) wanted.insert(keys->begin(), keys->end());
  for (const Keys& keys : confirmed_) wanted.insert(keys.begin(), keys.end());
  for (const auto& [name, version] : ahead_) wanted.insert({name.first, version, name.second});
  pools.eraseAllBut(wanted);
}

}  // namespace ESR
