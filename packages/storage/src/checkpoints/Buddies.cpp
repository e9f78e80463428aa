#include "Buddies.hpp"

#include <utility>

#include "comm/SparseExchange.hpp"
#include "comm/Wire.hpp"
#include "storage/Placement.hpp"

namespace ESR {

Buddies::Buddies(MPI_Comm comm, const std::vector<int>& domains, int count, Deliver deliver)
    : comm_(comm), deliver_(std::move(deliver)) {
  SparseExchange exchange;
  for (const int holder : Placement(domains).holders(rankIn(comm), count + 1)) {
    if (holder == rankIn(comm)) continue;
    holders_.push_back(holder);
    exchange.post(holder, 0, Bytes());
  }
  for (const ESR::Message& message : exchange.deliver(comm)) sources_.push_back({message.sender});
}

bool Buddies::have(const ShardKey& key) const {
  const auto found = sent_.find(key.entry);
  return found != sent_.end() && found->second == key.version;
}

void Buddies::send(const ShardKey& key, Bytes bytes) {
  Message& message = outgoing_.emplace_back(comm_);
  message.header = {{}, key.version, bytes.size()};
  key.entry.copy(message.header.entry.data(), message.header.entry.size() - 1);
  message.body = std::move(bytes);
  for (const int holder : holders_) {
    message.requests.send(&message.header, sizeof(Header), holder, Tag::Order);
    message.requests.send(message.body.data(), message.body.size(), holder, Tag::OrderBody);
    bytesSent += message.body.size();
  }
  sent_[key.entry] = key.version;
}

void Buddies::advance(Source& source, bool wait) {
  while (!source.manifest) {
    if (!source.message) {
      int arrived = 1;
      if (!wait)
        checkMpi(MPI_Iprobe(source.rank, static_cast<int>(Tag::Order), comm_, &arrived,
                            MPI_STATUS_IGNORE));
      if (arrived == 0) return;
      Message& message = *(source.message = std::make_unique<Message>(comm_));
      message.requests.receive(&message.header, sizeof(Header), source.rank, Tag::Order);
      message.requests.wait();
      message.body.resize(message.header.size);
      message.requests.receive(message.body.data(), message.body.size(), source.rank,
                               Tag::OrderBody);
    }
    if (wait) source.message->requests.wait();
    if (!source.message->requests.test()) return;
    const std::unique_ptr<Message> message = std::move(source.message);
    const ShardKey key{message->header.entry.data(), message->header.version, source.rank};
    if (key.entry == Manifest::entry) {
      source.manifest = unpack<Manifest>(spanOf(message->body));
    } else {
      deliver_(key, std::move(message->body));
    }
  }
}

void Buddies::poll() {
  for (Source& source : sources_) advance(source, false);
  outgoing_.remove_if([](Message& message) { return message.requests.test(); });
}

std::vector<Manifest> Buddies::exchange(const Manifest& manifest) {
  send(manifest.key(), pack(manifest));
  std::vector<Manifest> theirs;
  for (Source& source : sources_) {
    advance(source, true);
    theirs.push_back(*std::exchange(source.manifest, std::nullopt));
  }
  for (Message& message : outgoing_) message.requests.wait();
  outgoing_.clear();
  // They keep only what the manifest names.
  sent_.clear();
  for (const SavedChunk& chunk : manifest.chunks)
    sent_[manifest.keyOf(chunk).entry] = chunk.checksum;
  return theirs;
}

}  // namespace ESR
