// An MPI window over a pool's memory, between one writer and the pool's holder. Each record is one
// post/start/complete/wait epoch, as in Fridman et al., figure 3.
#pragma once

#include <mpi.h>

#include <vector>

#include "ESR_Bytes.hpp"

namespace ESR {

class Window {
 public:
  // Collective over this rank and `peer` of `comm`, which may be one and the same. The writer gives
  // no memory.
  Window(MPI_Comm comm, int peer, std::byte* memory, std::size_t size);

  // The holder's side.
  void post() const;
  void wait() const;
  // The writer's side: start, put and complete.
  void put(std::size_t offset, const std::vector<ByteSpan>& pieces) const;

  // Collective, and so not left to a destructor: after a failure it would hang.
  void free();

 private:
  MPI_Comm pair_ = MPI_COMM_NULL;
  MPI_Group peerGroup_ = MPI_GROUP_NULL;
  int peer_ = 0;  // in pair_
  MPI_Win window_ = MPI_WIN_NULL;
};

}  // namespace ESR
