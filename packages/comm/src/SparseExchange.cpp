#include "comm/SparseExchange.hpp"

#include <algorithm>

#include "comm/Mpi.hpp"

namespace ESR {

void SparseExchange::post(int receiver, std::uint64_t label, ByteSpan body, ByteSpan rest) {
  outgoing_.push_back({receiver, {label, body.size, rest.size}, body.data, rest.data});
}

void SparseExchange::post(int receiver, std::uint64_t label, Bytes body) {
  post(receiver, label, spanOf(owned_.emplace_back(std::move(body))));
}

// A reduction counts each rank's messages, where the usual way probes until a barrier completes:
// MPI_Iprobe may never report a dead peer. It also keeps successive exchanges apart.
std::vector<Message> SparseExchange::deliver(MPI_Comm comm) {
  std::vector<int> messagesTo(sizeOf(comm));
  for (const Outgoing& message : outgoing_) ++messagesTo.at(message.receiver);
  int expected = 0;
  checkMpi(MPI_Reduce_scatter_block(messagesTo.data(), &expected, 1, MPI_INT, MPI_SUM, comm));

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
