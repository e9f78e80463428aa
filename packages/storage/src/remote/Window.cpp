#include "Window.hpp"

#include <algorithm>
#include <array>

#include "comm/Mpi.hpp"

namespace ESR {

Window::Window(MPI_Comm comm, int peer, std::byte* memory, std::size_t size) {
  const int self = rankIn(comm);
  const std::array ranks{std::min(self, peer), std::max(self, peer)};
  peer_ = peer > self ? 1 : 0;
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group both = MPI_GROUP_NULL;
  checkMpi(MPI_Comm_group(comm, &all));
  checkMpi(MPI_Group_incl(all, self == peer ? 1 : 2, ranks.data(), &both));
  checkMpi(MPI_Group_incl(all, 1, &peer, &peerGroup_));
  checkMpi(MPI_Comm_create_group(comm, both, static_cast<int>(Tag::Window), &pair_));
  MPI_Group_free(&all);
  MPI_Group_free(&both);
  checkMpi(MPI_Comm_set_errhandler(pair_, MPI_ERRORS_RETURN));
  checkMpi(MPI_Win_create(memory, static_cast<MPI_Aint>(size), 1, MPI_INFO_NULL, pair_, &window_));
  checkMpi(MPI_Win_set_errhandler(window_, MPI_ERRORS_RETURN));
}

void Window::post() const {
  checkMpi(MPI_Win_post(peerGroup_, 0, window_));
}

void Window::wait() const {
  checkMpi(MPI_Win_wait(window_));
}

void Window::put(std::size_t offset, const std::vector<ByteSpan>& pieces) const {
  checkMpi(MPI_Win_start(peerGroup_, 0, window_));
  for (const ByteSpan& piece : pieces) {
    forEachPart(piece.size, [&](std::size_t first, int count) {
      checkMpi(MPI_Put(piece.data + first, count, MPI_BYTE, peer_,
                       static_cast<MPI_Aint>(offset + first), count, MPI_BYTE, window_));
    });
    offset += piece.size;
  }
  checkMpi(MPI_Win_complete(window_));
}

void Window::free() {
  checkMpi(MPI_Win_free(&window_));
  MPI_Group_free(&peerGroup_);
  MPI_Comm_free(&pair_);
}

}  // namespace ESR
