#include "storage/PeerCopies.hpp"

#include <utility>

#include "comm/Roster.hpp"
#include "comm/Wire.hpp"
#include "storage/Placement.hpp"

namespace ESR {

PeerCopies::PeerCopies(MPI_Comm comm, const std::vector<int>& domains, int count) : comm_(comm) {
  const Placement placement(domains);
  const int self = rankIn(comm);
  for (int rank = 0; count > 0 && rank < placement.ranks(); ++rank) {
    const std::vector<int> holders = placement.holders(rank, count + 1);
    if (rank == self) holders_.assign(holders.begin() + 1, holders.end());
    if (indexOf(holders, self) > 0) sources_.push_back({rank});
  }
}

std::vector<int> PeerCopies::sources() const {
  std::vector<int> ranks;
  ranks.reserve(sources_.size());
  for (const Source& source : sources_) ranks.push_back(source.rank);
  return ranks;
}

bool PeerCopies::have(const ShardKey& key) const {
  const auto sent = sentSince_.find(key.entry);
  return listed_.count(key) != 0 || (sent != sentSince_.end() && sent->second == key.version);
}

void PeerCopies::send(Record record) {
  if (!record.owner || record.pieces.size() != 1) {
    Bytes joined(totalSize(record.pieces));
    std::byte* next = joined.data();
    for (const ByteSpan& piece : record.pieces) next = std::copy_n(piece.data, piece.size, next);
    record = Record::of(record.key, std::move(joined));
  }
  const ByteSpan body = record.pieces.front();
  InFlight& message = outgoing_.emplace_back(comm_);
  message.header = {{}, record.key.version, body.size};
  record.key.entry.copy(message.header.entry.data(), message.header.entry.size() - 1);
  sentSince_[record.key.entry] = record.key.version;
  message.record = std::move(record);
  for (const int holder : holders_) {
    message.requests.send(&message.header, sizeof(Header), holder, Tag::PeerHeader);
    message.requests.send(body.data, body.size, holder, Tag::PeerBody);
    bytesSent += body.size;
  }
}

void PeerCopies::advance(Source& source, bool wait) {
  while (!source.keys) {
    if (!source.message) {
      int arrived = 1;
      if (!wait)
        checkMpi(MPI_Iprobe(source.rank, static_cast<int>(Tag::PeerHeader), comm_, &arrived,
                            MPI_STATUS_IGNORE));
      if (arrived == 0) return;
      auto& [header, record, requests] = *(source.message = std::make_unique<InFlight>(comm_));
      requests.receive(&header, sizeof(Header), source.rank, Tag::PeerHeader);
      requests.wait();
      Bytes body(header.size);
      std::byte* const memory = body.data();
      record = Record::of({header.entry.data(), header.version, source.rank}, std::move(body));
      requests.receive(memory, header.size, source.rank, Tag::PeerBody);
    }
    if (wait) source.message->requests.wait();
    if (!source.message->requests.test()) return;
    Record record = std::move(std::exchange(source.message, nullptr)->record);
    if (record.key.entry.empty()) {
      source.keys = unpack<std::vector<ShardKey>>(record.pieces.front());
      return;
    }
    // Ahead of a version, an earlier record of the entry that still waits is of no use any more.
    const std::lock_guard lock(mutex_);
    arrivals_.remove_if([&](const Record& each) {
      return !wait && each.key.entry == record.key.entry && each.key.shard == source.rank;
    });
    arrivals_.push_back(std::move(record));
  }
}

std::optional<Record> PeerCopies::takeArrival() {
  const std::lock_guard lock(mutex_);
  if (arrivals_.empty()) return std::nullopt;
  Record record = std::move(arrivals_.front());
  arrivals_.pop_front();
  return record;
}

void PeerCopies::poll() {
  for (Source& source : sources_) advance(source, false);
  outgoing_.remove_if([](InFlight& message) { return message.requests.test(); });
}

void PeerCopies::endVersion(const std::vector<ShardKey>& keys) {
  send(Record::of({}, pack(keys)));
  forget();
  listed_.insert(keys.begin(), keys.end());
}

std::vector<ShardKey> PeerCopies::awaitVersion() {
  std::vector<ShardKey> keys;
  for (Source& source : sources_) {
    advance(source, true);
    keys.insert(keys.end(), source.keys->begin(), source.keys->end());
    source.keys.reset();
  }
  for (InFlight& message : outgoing_) message.requests.wait();
  outgoing_.clear();
  return keys;
}

void PeerCopies::forget() {
  listed_.clear();
  sentSince_.clear();
}

}  // namespace ESR
