// Every rank sends what it likes to whom it likes, and no receiver knows beforehand.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <deque>
#include <vector>

#include "ESR_Bytes.hpp"

namespace ESR {

struct Message {
  int sender = 0;
  std::uint64_t label = 0;
  Bytes body;
};

class SparseExchange {
 public:
  // `body` must live until deliver() returns.
  void post(int receiver, std::uint64_t label, ByteSpan body);
  void post(int receiver, std::uint64_t label, Bytes body);

  // Collective. Returns the messages to this rank, by sender and then in the order posted.
  std::vector<Message> deliver(MPI_Comm comm);

 private:
  struct Header {
    std::uint64_t label;
    std::uint64_t size;
  };
  struct Outgoing {
    int receiver;
    Header header;
    const std::byte* body;
  };
  std::vector<Outgoing> outgoing_;
  std::deque<Bytes> owned_;
};

}  // namespace ESR
