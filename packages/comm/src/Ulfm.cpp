#include "comm/Ulfm.hpp"

#include "comm/Evidence.hpp"

#if defined(ESR_HAVE_ULFM) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <chrono>
#include <thread>

#include "comm/Mpi.hpp"

namespace ESR::Ulfm {
namespace {

#ifdef ESR_HAVE_ULFM
// A boolean or a count among MPI's control variables, or -1.
long long readControlVariable(const char* name) {
  // Open MPI 5 makes the level that is asked for here the level of the whole process.
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (MPI_T_init_thread(level, &level) != MPI_SUCCESS) return -1;
  int index = 0;
  int count = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  long long value = -1;
  if (MPI_T_cvar_get_index(name, &index) == MPI_SUCCESS &&
      MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) == MPI_SUCCESS) {
    value = 0;  // A narrower type fills the low bytes.
    MPI_T_cvar_read(handle, &value);
    MPI_T_cvar_handle_free(&handle);
  }
  MPI_T_finalize();
  return value;
}

// When an agreement is how a rank learns of a death, Open MPI 5 queues an event that points into
// the next agreement, and runs its events only at each tick. If that agreement is over by then, the
// rank crashes. So give the event its turn first.
void letQueuedEventsRun() {
  constexpr int defaultTick = 10000;
  static const int chosenTick = static_cast<int>(readControlVariable("mpi_event_tick_rate"));
  const std::chrono::microseconds tick(chosenTick > 0 ? chosenTick : defaultTick);
  const auto end = std::chrono::steady_clock::now() + tick + std::chrono::milliseconds(1);
  constexpr int pollsThatReachTheEvents = 16;
  for (int polls = 0; polls < pollsThatReachTheEvents;) {
    if (std::chrono::steady_clock::now() > end) ++polls;
    letMpiProgress();
  }
}
#endif

Votes outcome(int errorCode, int flag) {
  if (errorCode != MPI_SUCCESS && !isFailure(errorCode)) checkMpi(errorCode);
#ifdef ESR_HAVE_ULFM
  if (errorCode != MPI_SUCCESS) letQueuedEventsRun();
#endif
  return {flag, errorCode == MPI_SUCCESS};
}

int beginAgreement(MPI_Comm comm, int* flag, MPI_Request* request) {
#ifdef ESR_HAVE_ULFM
  if (enabled()) return MPIX_Comm_iagree(comm, flag, request);
#endif
  return MPI_Iallreduce(MPI_IN_PLACE, flag, 1, MPI_INT, MPI_BAND, comm, request);
}

// `meanwhile` does any sleeping.
Votes pollAgreement(MPI_Comm comm, int bits, const std::function<void()>& meanwhile) {
  MPI_Request request = MPI_REQUEST_NULL;
  int errorCode = beginAgreement(comm, &bits, &request);
  for (int done = 0; errorCode == MPI_SUCCESS && done == 0;) {
    meanwhile();
    errorCode = MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  return outcome(errorCode, bits);
}

}  // namespace

#ifdef ESR_HAVE_ULFM

bool enabled() {
  // Open MPI exports the calls whether or not the job was launched with fault tolerance.
  static const bool on = readControlVariable("mpi_ft_enable") > 0;
  return on;
}

bool overlooksStrangers() {
  if (!enabled()) return false;
  static const long long cutoff = readControlVariable("mpi_add_procs_cutoff");
  return cutoff >= 0 && cutoff <= sizeOf(MPI_COMM_WORLD);
}

bool isFailure(int errorCode) {
  int kind = MPI_SUCCESS;
  MPI_Error_class(errorCode, &kind);
  const bool death = kind == MPIX_ERR_PROC_FAILED || kind == MPIX_ERR_PROC_FAILED_PENDING;
  if (death) Evidence::sawDeath();  // Every error code passes here, whoever goes on to handle it.
  return death || kind == MPIX_ERR_REVOKED;
}

int codeOfDeath() {
  return MPIX_ERR_PROC_FAILED;
}

void revoke(MPI_Comm comm) {
  if (enabled() && comm != MPI_COMM_NULL) MPIX_Comm_revoke(comm);
}

bool isRevoked(MPI_Comm comm) {
  int revoked = 0;
  if (enabled()) MPIX_Comm_is_revoked(comm, &revoked);
  return revoked != 0;
}

bool isKnownToBeBroken(MPI_Comm comm) {
  if (!enabled()) return false;
  MPI_Group dead = MPI_GROUP_NULL;
  int count = 0;
  checkMpi(MPIX_Comm_get_failed(comm, &dead));
  MPI_Group_size(dead, &count);
  MPI_Group_free(&dead);
  if (count > 0) Evidence::sawDeath();
  return count > 0 || isRevoked(comm);
}

#else

bool enabled() {
  return false;
}

bool overlooksStrangers() {
  return false;
}

bool isFailure(int /*errorCode*/) {
  return false;
}

int codeOfDeath() {
  return MPI_ERR_OTHER;
}

void revoke(MPI_Comm /*comm*/) {}

bool isRevoked(MPI_Comm /*comm*/) {
  return false;
}

bool isKnownToBeBroken(MPI_Comm /*comm*/) {
  return false;
}

#endif

bool isBroken(MPI_Comm comm) {
  if (enabled()) letMpiProgress();
  return isKnownToBeBroken(comm);
}

MPI_Comm shrink(MPI_Comm comm) {
  MPI_Comm survivors = MPI_COMM_NULL;
#ifdef ESR_HAVE_ULFM
  if (enabled()) {
    checkMpi(MPIX_Comm_shrink(comm, &survivors));
    return survivors;
  }
#endif
  checkMpi(MPI_Comm_dup(comm, &survivors));
  return survivors;
}

void freeContextIds() {
  if (!enabled()) return;
  // A split, because a duplicate would copy the application's attributes.
  MPI_Comm alone = MPI_COMM_NULL;
  checkMpi(MPI_Comm_split(MPI_COMM_SELF, 0, 0, &alone));
  MPI_Comm_free(&alone);
}

Votes vote(MPI_Comm comm, int bits) {
#ifdef ESR_HAVE_ULFM
  // In Open MPI this is MPIX_Comm_iagree and a wait.
  if (enabled()) {
    const int errorCode = MPIX_Comm_agree(comm, &bits);
    return outcome(errorCode, bits);
  }
#endif
  MPI_Request request = MPI_REQUEST_NULL;
  checkMpi(beginAgreement(comm, &bits, &request));
  checkMpi(MPI_Wait(&request, MPI_STATUS_IGNORE));
  return {bits, true};
}

Votes voteAtLeisure(MPI_Comm comm, int bits, const std::function<void()>& meanwhile) {
  return pollAgreement(comm, bits, [&] {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    meanwhile();
  });
}

Agreement agree(MPI_Comm comm, bool yes) {
  const Votes votes = vote(comm, yes ? 1 : 0);
  return {votes.bits != 0, votes.allAlive};
}

Agreement agreeAtLeisure(MPI_Comm comm, bool yes, const std::function<bool()>& meanwhile) {
  const Votes votes = pollAgreement(comm, yes ? 1 : 0, [&] {
    if (!meanwhile || !meanwhile())
      std::this_thread::sleep_for(std::chrono::microseconds(meanwhile ? 50 : 500));
  });
  return {votes.bits != 0, votes.allAlive};
}

}  // namespace ESR::Ulfm
