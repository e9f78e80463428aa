#include "SparseExchange.hpp"

#include <algorithm>

#include "comm/src/Mpi.hpp"

namespace ESR {

void SparseExchange::post(int receiver, std::uint64_t label, ByteSpan body) {
  outgoing_.push_back({receiver, {label, body.size}, body.data});
}

void SparseExchange::post(int receiver, std::uint64_t label, Bytes body) {
  post(receiver, label, spanOf(owned_.emplace_back(std::move(body))));
}

// A reduction counts each rank's letters, where the usual way probes until a barrier completes:
// MPI_Iprobe may never report a dead peer. It also keeps successive exchanges apart.
std::vector<Letter> SparseExchange::deliver(MPI_Comm comm) {
  std::vector<int> lettersTo(sizeOf(comm));
  for (const Outgoing& letter : outgoing_) ++lettersTo.at(letter.receiver);
  int expected = 0;
  checkMpi(MPI_Reduce_scatter_block(lettersTo.data(), &expected, 1, MPI_INT, MPI_SUM, comm));

  std::vector<Letter> letters(expected);
  Requests requests(comm);
  for (const Outgoing& letter : outgoing_) {
    requests.send(&letter.header, sizeof(Header), letter.receiver, Tag::ExchangeHeader);
    requests.send(letter.body, letter.header.size, letter.receiver, Tag::ExchangeBody);
  }
  for (Letter& letter : letters) {
    Header header{};
    MPI_Status status;
    checkMpi(MPI_Recv(&header, sizeof(Header), MPI_BYTE, MPI_ANY_SOURCE,
                      static_cast<int>(Tag::ExchangeHeader), comm, &status));
    letter = {status.MPI_SOURCE, header.label, Bytes(header.size)};
    requests.receive(letter.body.data(), header.size, letter.sender, Tag::ExchangeBody);
  }
  requests.wait();

  outgoing_.clear();
  owned_.clear();
  std::stable_sort(letters.begin(), letters.end(),
                   [](const Letter& a, const Letter& b) { return a.sender < b.sender; });
  return letters;
}

}  // namespace ESR
