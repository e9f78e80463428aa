#include "comm/SparseExchange.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include "comm/Mpi.hpp"

namespace ESR {
namespace {

// Counts the messages that a rank will get, where the usual way probes until a barrier completes:
// MPI_Iprobe may never report a dead peer. In each round the counts move on by one binary digit of
// their distance, and those for one rank merge. No rank ends before all have begun, which keeps
// successive exchanges apart.
int sumAtReceivers(MPI_Comm comm, std::map<int, int> counts) {
  const long long size = sizeOf(comm);
  const int self = rankIn(comm);
  if (!counts.empty() && (counts.begin()->first < 0 || counts.rbegin()->first >= size))
    throw std::out_of_range("ESR: a message is for no rank");
  for (long long step = 1; step < size; step *= 2) {
    std::vector<int> leaving;
    for (auto count = counts.begin(); count != counts.end();) {
      const bool leaves = ((count->first - self + size) % size & step) != 0;
      if (leaves) leaving.insert(leaving.end(), {count->first, count->second});
      count = leaves ? counts.erase(count) : std::next(count);
    }
    const auto to = static_cast<int>((self + step) % size);
    const auto from = static_cast<int>((self - step + size) % size);
    const auto sent = static_cast<int>(leaving.size());
    int received = 0;
    std::vector<int> arriving;
    Requests requests(comm);
    requests.receive(&received, sizeof received, from, Tag::ExchangeCounts);
    requests.send(&sent, sizeof sent, to, Tag::ExchangeCounts);
    requests.wait();
    arriving.resize(received);
    requests.receive(arriving.data(), received * sizeof(int), from, Tag::ExchangeCounts);
    requests.send(leaving.data(), sent * sizeof(int), to, Tag::ExchangeCounts);
    requests.wait();
    for (int i = 0; i < received; i += 2) counts[arriving[i]] += arriving[i + 1];
  }
  return counts[self];
}

}  // namespace

void SparseExchange::post(int receiver, std::uint64_t label, ByteSpan body, ByteSpan rest) {
  outgoing_.push_back({receiver, {label, body.size, rest.size}, body.data, rest.data});
}

void SparseExchange::post(int receiver, std::uint64_t label, Bytes body) {
  post(receiver, label, spanOf(owned_.emplace_back(std::move(body))));
}

std::vector<Message> SparseExchange::deliverToSelf() {
  std::vector<Message> messages;
  for (const auto& [receiver, header, body, rest] : std::exchange(outgoing_, {})) {
    Bytes& bytes = messages.emplace_back(Message{0, header.label, {body, body + header.size}}).body;
    bytes.insert(bytes.end(), rest, rest + header.sizeOfRest);
  }
  owned_.clear();
  return messages;
}

std::vector<Message> SparseExchange::deliver(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return deliverToSelf();
  std::map<int, int> messagesTo;
  for (const Outgoing& message : outgoing_) ++messagesTo[message.receiver];
  const int expected = sumAtReceivers(comm, std::move(messagesTo));

  std::vector<Message> messages(expected);
  Requests requests(comm);
  for (const Outgoing& message : outgoing_) {
    requests.send(&message.header, sizeof(Header), message.receiver, Tag::ExchangeHeader);
    requests.send(message.body, message.header.size, message.receiver, Tag::ExchangeBody);
    requests.send(message.rest, message.header.sizeOfRest, message.receiver, Tag::ExchangeBody);
  }
  for (Message& message : messages) {
    Header header{};
    MPI_Status status;
    checkMpi(MPI_Recv(&header, sizeof(Header), MPI_BYTE, MPI_ANY_SOURCE,
                      static_cast<int>(Tag::ExchangeHeader), comm, &status));
    message = {status.MPI_SOURCE, header.label, Bytes(header.size + header.sizeOfRest)};
    requests.receive(message.body.data(), header.size, message.sender, Tag::ExchangeBody);
    requests.receive(message.body.data() + header.size, header.sizeOfRest, message.sender,
                     Tag::ExchangeBody);
  }
  requests.wait();

  outgoing_.clear();
  owned_.clear();
  std::stable_sort(messages.begin(), messages.end(),
                   [](const Message& a, const Message& b) { return a.sender < b.sender; });
  return messages;
}

}  // namespace ESR
