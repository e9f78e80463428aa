// Owners for MPI's handles, and the one place where its return codes become exceptions.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

namespace ESR {

// Throws ProcessFailure if a rank has died, and std::runtime_error for any other error.
void checkMpi(int errorCode);

int rankIn(MPI_Comm comm);
int sizeOf(MPI_Comm comm);
// Has MPI move its messages and hear of failures.
void letMpiProgress();
std::string nameOfThisNode();
// The same number for processes on the same node.
unsigned long long thisNode();

// ESR's messages travel on its own communicator, so the tags only have to differ from each other.
enum class Tag : int {
  ExchangeHeader = 1,
  ExchangeBody,
  Halo,
  ExtraCopies,
  VectorCopy,
  PeerHeader,
  PeerBody,
  Order,
  OrderBody,
  Answer,
  AnswerBody,
  Window,
  ExchangeCounts,
  Parity,
  Merge
};

// MPI counts in int, so a long message goes as several.
template <class Post>
void forEachPart(std::size_t bytes, Post post) {
  constexpr std::size_t longestPart = std::size_t{1} << 30U;
  for (std::size_t offset = 0; offset < bytes; offset += longestPart) {
    post(offset, static_cast<int>(std::min(longestPart, bytes - offset)));
  }
}

using SharedComm = std::shared_ptr<const MPI_Comm>;
SharedComm ownComm(MPI_Comm comm);
SharedComm borrowComm(MPI_Comm comm);

// While this lives, an error on `comm` is returned to the caller rather than fatal.
class ErrorHandlerScope {
 public:
  ErrorHandlerScope(SharedComm comm, MPI_Errhandler handler);
  ~ErrorHandlerScope();
  ErrorHandlerScope(const ErrorHandlerScope&) = delete;
  ErrorHandlerScope& operator=(const ErrorHandlerScope&) = delete;

 private:
  SharedComm comm_;
  MPI_Errhandler original_ = MPI_ERRHANDLER_NULL;
};

// Messages in flight. Declare it after their buffers: if it goes while some are pending, it revokes
// the communicator and waits, so that MPI never touches freed memory.
class Requests {
 public:
  explicit Requests(MPI_Comm comm) : comm_(comm) {}
  ~Requests() { abandon(); }
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;

  void send(const void* data, std::size_t bytes, int rank, Tag tag);
  void receive(void* data, std::size_t bytes, int rank, Tag tag);
  void wait();
  // True once all have completed.
  bool test();

  void abandon() noexcept;

  // Collective. The sum over the ranks travels during the other work, and its failure ends any
  // wait() in there.
  static void sumDuring(MPI_Comm comm, std::vector<double>& values,
                        const std::function<void()>& otherWork);

 private:
  MPI_Comm comm_;
  std::vector<MPI_Request> pending_;
};

}  // namespace ESR
