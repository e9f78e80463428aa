#include "comm/Mpi.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <string>

#include "ESR_Errors.hpp"
#include "comm/Handlers.hpp"
#include "comm/Ulfm.hpp"

namespace ESR {
namespace {

// MPI reports a request's failure once, and the work that polls a sum may catch and survive that.
struct Sum {
  explicit Sum(MPI_Comm comm) : requests(comm) {}

  void test() {
    try {
      requests.test();
    } catch (...) {
      failure = std::current_exception();
      throw;
    }
  }

  void wait() {
    if (failure) std::rethrow_exception(failure);
    requests.wait();
  }

  Requests requests;
  std::exception_ptr failure;
};

// Once a rank knows of a death, Open MPI 5 drops the messages of collectives, and holds back all
// later ones from their senders. A wait for one of those would never end, but the sum fails.
thread_local std::vector<Sum*> sumsUnderWay;

bool mpiHasEnded() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

}  // namespace

void checkMpi(int errorCode) {
  if (errorCode == MPI_SUCCESS) return;
  if (Ulfm::isFailure(errorCode)) throw ProcessFailure();
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(errorCode, text.data(), &length);
  throw std::runtime_error(std::string("ESR: MPI failed: ") + text.data());
}

int rankIn(MPI_Comm comm) {
  int rank = 0;
  checkMpi(MPI_Comm_rank(comm, &rank));
  return rank;
}

int sizeOf(MPI_Comm comm) {
  int size = 0;
  checkMpi(MPI_Comm_size(comm, &size));
  return size;
}

void letMpiProgress() {
  constexpr int unusedTag = 32767;
  int found = 0;
  MPI_Iprobe(0, unusedTag, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
}

std::string nameOfThisNode() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  checkMpi(MPI_Get_processor_name(name.data(), &length));
  return name.data();
}

unsigned long long thisNode() {
  return std::hash<std::string>()(nameOfThisNode());
}

SharedComm ownComm(MPI_Comm comm) {
  return {new MPI_Comm(comm), [](MPI_Comm* owned) {
            // A revoked communicator is never freed: its successor could be given the same context
            // id, and then receive the messages that were still on their way.
            if (*owned != MPI_COMM_NULL && !mpiHasEnded() && !Ulfm::isRevoked(*owned)) {
              MPI_Comm_free(owned);
            }
            delete owned;
          }};
}

SharedComm borrowComm(MPI_Comm comm) {
  return std::make_shared<const MPI_Comm>(comm);
}

ErrorHandlerScope::ErrorHandlerScope(SharedComm comm, MPI_Errhandler handler)
    : comm_(std::move(comm)) {
  checkMpi(MPI_Comm_get_errhandler(*comm_, &original_));
  checkMpi(MPI_Comm_set_errhandler(*comm_, handler));
}

ErrorHandlerScope::~ErrorHandlerScope() {
  if (mpiHasEnded()) return;
  // Tpetra's destructors wait for messages that a failure cut off. That must not end the job.
  MPI_Comm_set_errhandler(
      *comm_, Ulfm::isRevoked(*comm_) ? Handlers::afterRevocation(original_) : original_);
  MPI_Errhandler_free(&original_);
}

void Requests::send(const void* data, std::size_t bytes, int rank, Tag tag) {
  forEachPart(bytes, [&](std::size_t offset, int count) {
    checkMpi(MPI_Isend(static_cast<const std::byte*>(data) + offset, count, MPI_BYTE, rank,
                       static_cast<int>(tag), comm_, &pending_.emplace_back(MPI_REQUEST_NULL)));
  });
}

void Requests::receive(void* data, std::size_t bytes, int rank, Tag tag) {
  forEachPart(bytes, [&](std::size_t offset, int count) {
    checkMpi(MPI_Irecv(static_cast<std::byte*>(data) + offset, count, MPI_BYTE, rank,
                       static_cast<int>(tag), comm_, &pending_.emplace_back(MPI_REQUEST_NULL)));
  });
}

void Requests::sumDuring(MPI_Comm comm, std::vector<double>& values,
                         const std::function<void()>& otherWork) {
  Sum sum(comm);
  checkMpi(MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                          MPI_SUM, comm, &sum.requests.pending_.emplace_back(MPI_REQUEST_NULL)));
  sum.test();  // which sends the first messages
  sumsUnderWay.push_back(&sum);
  try {
    otherWork();
  } catch (const Error&) {
    sumsUnderWay.pop_back();
    // A collective cannot be cancelled, but every rank begins this one before its other work. To
    // abandon it would revoke the communicator, which an Error of all ranks must leave whole.
    sum.wait();
    throw;
  } catch (...) {
    sumsUnderWay.pop_back();
    if (!Ulfm::enabled()) sum.wait();
    throw;
  }
  sumsUnderWay.pop_back();
  sum.wait();
}

// One at a time: MPI_Waitall hides the cause in statuses, and some releases misreport them. A
// living peer either sends or revokes. That a revocation arrives takes a setting, which esr-run
// makes.
void Requests::wait() {
  // Not MPI_Waitany, which at an error frees requests whose buffers are still in use.
  while (!sumsUnderWay.empty() && !test()) {
    for (Sum* sum : sumsUnderWay) sum->test();
  }
  for (MPI_Request& request : pending_) checkMpi(MPI_Wait(&request, MPI_STATUS_IGNORE));
  pending_.clear();
}

bool Requests::test() {
  for (MPI_Request& request : pending_) {
    int done = 0;
    checkMpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    if (done == 0) return false;
  }
  pending_.clear();
  return true;
}

void Requests::abandon() noexcept {
  if (pending_.empty()) return;
  Ulfm::revoke(comm_);
  for (MPI_Request& request : pending_) {
    if (request == MPI_REQUEST_NULL) continue;
    if (Ulfm::enabled()) {
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
      // Nothing can stop the peer, and the exception that brought us here will end the job.
      MPI_Cancel(&request);
      MPI_Request_free(&request);
    }
  }
  pending_.clear();
}

}  // namespace ESR
