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
  // `body` and `rest` must live until deliver() returns. They arrive as one.
  void post(int receiver, std::uint64_t label, ByteSpan body, ByteSpan rest = {});
  void post(int receiver, std::uint64_t label, Bytes body);

  // Collective. Returns the messages to this rank, by sender and then in the order posted.
  // MPI_COMM_NULL stands for one process.
  std::vector<Message> deliver(MPI_Comm comm);

 private:
  struct Header {
    std::uint64_t label;
    std::uint64_t size;
    std::uint64_t sizeOfRest;
  };
  struct Outgoing {
    int receiver;
    Header header;
    const std::byte* body;
    const std::byte* rest;
  };

  std::vector<Message> deliverToSelf();

  std::vector<Outgoing> outgoing_;
  std::deque<Bytes> owned_;
};

}  // namespace ESR
