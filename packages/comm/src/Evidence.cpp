#include "comm/Evidence.hpp"

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "Endings.hpp"
#include "comm/LifeSigns.hpp"

namespace ESR::Evidence {
namespace {

// Trivially destructible, because the last record is written while the process exits.
struct Channel {
  const char* token = nullptr;
  int descriptor = -1;
  int worldRank = -1;
  int promisedStatus = -1;
  pid_t owner = 0;
  bool watchingFinalize = false;
  bool hadJob = false;
};

Channel channel;

int onFinalize(MPI_Comm /*comm*/, int /*key*/, void* /*value*/, void* /*extra*/) {
  // After a failure MPI_Finalize may hang, and esr-run then ends the process.
  std::cout.flush();
  std::fflush(nullptr);
  if (std::uncaught_exceptions() > 0) record(Kind::Recovered, 1);
  record(Kind::Finalizing, channel.promisedStatus);
  Endings::finalizing();
  return MPI_SUCCESS;
}

void onExit(int status, void* /*extra*/) {
  if (getpid() != channel.owner) return;
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  if (initialized != 0 && finalized == 0) Endings::quit(status & 0xff);
  record(Kind::Exited, status & 0xff, initialized != 0 ? "" : beforeMpi);
}

// At load time, so that the application need not call anything. It comes before the application's
// static objects, so that onExit() follows a destructor that calls MPI_Finalize.
[[gnu::constructor(101)]] void openChannel() noexcept {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  if (rank == nullptr) return;
  channel.owner = getpid();
#ifdef __GLIBC__
  on_exit(onExit, nullptr);
#else
  std::atexit([] { onExit(0, nullptr); });  // mpirun passes on any other status.
#endif
  channel.token = std::getenv(tokenVariable);
  if (channel.token == nullptr) return;
  channel.worldRank = static_cast<int>(std::strtol(rank, nullptr, 10));
  // A copy, since applications often send their own standard error to a file.
  channel.descriptor = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  LifeSigns::begin();  // esr-run expects its thread in a process that has started.
  record(Kind::Started, channel.owner);
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  record(Kind::Host, 0, host.data());
}

}  // namespace

bool record(Kind kind, int value, const char* word) {
  if (channel.descriptor < 0 || getpid() != channel.owner) return false;
  return dprintf(channel.descriptor, "%c%s %c %d %d %s\n", mark, channel.token,
                 static_cast<char>(kind), channel.worldRank, value, word) > 0;
}

void watchForFinalize() {
  Endings::listen();
  if (channel.watchingFinalize) return;
  channel.watchingFinalize = true;
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, onFinalize, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  record(Kind::Joined);
}

Gathering::Gathering(bool ofAllRanks) : recorded_(ofAllRanks && !channel.hadJob) {
  if (recorded_) record(Kind::Gathering, 1);
}

Gathering::~Gathering() {
  if (recorded_) record(Kind::Gathering, 0);
}

void Gathering::jobStands() {
  channel.hadJob = true;
}

void sawDeath() {
  static std::atomic<bool> told{false};
  if (!told.exchange(true)) record(Kind::SawDeath);
}

void heartbeat() {
  using Clock = std::chrono::steady_clock;
  static thread_local Clock::time_point last;
  if (Clock::now() - last < std::chrono::milliseconds(500)) return;
  last = Clock::now();
  record(Kind::Recovering);
}

bool isRestart() {
  const char* count = std::getenv(restartVariable);
  return count != nullptr && *count != '0';
}

bool followsFrozenRanks() {
  return std::getenv(frozenVariable) != nullptr;
}

void promiseStatus(int status) {
  channel.promisedStatus = status;
}

}  // namespace ESR::Evidence
