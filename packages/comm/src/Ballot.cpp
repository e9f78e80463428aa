#include "comm/Ballot.hpp"

#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "comm/Communicators.hpp"
#include "comm/Stopwatch.hpp"

namespace ESR {
namespace {

// Above those of `Tag`.
constexpr int leavingTag = 997;
constexpr int neverSentTag = 998;
constexpr int votedTag = 999;
constexpr int firstKnockTag = 1000;
constexpr int knockTags = 1000;

// By then the next rank has left whichever collective call gave both of them the error.
constexpr double secondsBeforeKnocking = 0.5;
constexpr double secondsOfImpatience = 5;

// Without ULFM the only way to interrupt is to end the job, so wait longer.
double secondsAfterAnswer() {
  return Ulfm::enabled() ? 1.5 : 4;
}

// None of these messages has a buffer that MPI could touch later.
void dropRequest(MPI_Request& request, bool receive) {
  if (request == MPI_REQUEST_NULL) return;
  if (receive) MPI_Cancel(&request);
  MPI_Request_free(&request);
}

}  // namespace

Ballot::Ballot(SharedComm comm, long long run)
    : comm_(std::move(comm)),
      next_((rankIn(*comm_) + 1) % sizeOf(*comm_)),
      previous_((rankIn(*comm_) + sizeOf(*comm_) - 1) % sizeOf(*comm_)),
      knockTag_(firstKnockTag + static_cast<int>(run % knockTags)) {}

Ballot::~Ballot() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) dropRequests();
}

void Ballot::dropRequests() {
  for (MPI_Request* receive : {&door_, &nextHasVoted_, &nextDies_}) dropRequest(*receive, true);
  for (MPI_Request* send : {&knock_, &haveVoted_}) dropRequest(*send, false);
  listening_ = knocked_ = false;
}

void Ballot::listen() {
  if (!std::exchange(listening_, true))
    MPI_Irecv(nullptr, 0, MPI_BYTE, previous_, knockTag_, *comm_, &door_);
}

void Ballot::knock() {
  if (!std::exchange(knocked_, true))
    MPI_Issend(nullptr, 0, MPI_BYTE, next_, knockTag_, *comm_, &knock_);
}

bool Ballot::hasCompleted(MPI_Request& request) {
  int done = 0;
  if (MPI_Test(&request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS) failed_ = true;
  return done != 0;
}

Ulfm::Votes Ballot::cast(Vote vote, const std::function<void()>& interrupt, bool impatient) {
  MPI_Isend(nullptr, 0, MPI_BYTE, previous_, votedTag, *comm_, &haveVoted_);
  MPI_Irecv(nullptr, 0, MPI_BYTE, next_, votedTag, *comm_, &nextHasVoted_);
  MPI_Irecv(nullptr, 0, MPI_BYTE, next_, neverSentTag, *comm_, &nextDies_);
  const Stopwatch waited;
  std::optional<Stopwatch> answered;
  bool interrupted = false;
  return Ulfm::voteAtLeisure(*comm_, vote, [&] {
    if (interrupted || waited.seconds() < secondsBeforeKnocking) return;
    knock();
    if (!answered && hasCompleted(knock_)) answered.emplace();
    hasCompleted(nextDies_);
    const bool overdue = (answered && answered->seconds() > secondsAfterAnswer()) ||
                         (impatient && waited.seconds() > secondsOfImpatience);
    // A next rank that has voted watches the one after it.
    interrupted = (!hasCompleted(nextHasVoted_) && overdue) || failed_;
    if (interrupted) interrupt();
  });
}

bool Ballot::settle(bool wholeHere) {
  const bool wasListening = listening_;
  listen();
  knock();
  for (MPI_Request* request : {&door_, &knock_, &haveVoted_, &nextHasVoted_}) {
    if (MPI_Wait(request, MPI_STATUS_IGNORE) != MPI_SUCCESS) failed_ = true;
  }
  dropRequests();
  if (wasListening) listen();
  return Ulfm::agree(*comm_, wholeHere && !failed_).unanimous();
}

void throwOnAllIfOnAny(MPI_Comm comm, const std::function<void()>& step) {
  if (Communicators::insideAnyScope()) return step();
  try {
    step();
  } catch (...) {
    Ulfm::agree(comm, false);
    throw;
  }
  if (!Ulfm::agree(comm, true).allSaidYes)
    throw Error("ESR: an observer has thrown an exception on another rank");
}

void revokeUnlessAllLeave(MPI_Comm comm) noexcept {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  if (!Ulfm::enabled() || Ulfm::isRevoked(comm)) return;
  MPI_Request send = MPI_REQUEST_NULL;
  MPI_Request receive = MPI_REQUEST_NULL;
  MPI_Isend(nullptr, 0, MPI_BYTE, (rank + size - 1) % size, leavingTag, comm, &send);
  int errorCode = MPI_Irecv(nullptr, 0, MPI_BYTE, (rank + 1) % size, leavingTag, comm, &receive);
  int done = 0;
  for (const Stopwatch waited;
       errorCode == MPI_SUCCESS && done == 0 && waited.seconds() < secondsAfterAnswer();) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    errorCode = MPI_Test(&receive, &done, MPI_STATUS_IGNORE);
  }
  if (errorCode != MPI_SUCCESS || done == 0) Ulfm::revoke(comm);
  dropRequest(send, false);
  dropRequest(receive, true);
}

}  // namespace ESR
