#include "Endings.hpp"

#ifdef ESR_HAVE_PMIX
#include <dlfcn.h>
#include <pmix.h>
#endif
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "comm/Evidence.hpp"
#include "comm/Ulfm.hpp"

namespace ESR::Endings {

#ifdef ESR_HAVE_PMIX
namespace {

constexpr int unfinishedStatus = 3;
constexpr pmix_status_t quitWithZero = PMIX_EXTERNAL_ERR_BASE - 0xE52;
constexpr pmix_status_t stuckWithException = quitWithZero - 1;

// Trivially destructible, because they are used while the process exits.
std::atomic<bool> listening{false};
std::atomic<bool> isStuck{false};
std::atomic<int> statusOfOneThatLeft{0};
decltype(&PMIx_Abort) abortThroughPmix = nullptr;
decltype(&PMIx_Notify_event) notifyThroughPmix = nullptr;

// By world rank. Never destroyed, for the same reason.
struct Signals {
  std::mutex mutex;
  std::map<int, int> ofRank;
};

Signals& signals() {
  static auto* const all = new Signals;
  return *all;
}

// As a shell gives it.
void noteSignal(const pmix_proc_t& rank, int status) {
  if (status <= 128 || status >= 128 + NSIG) return;
  const std::lock_guard lock(signals().mutex);
  signals().ofRank[static_cast<int>(rank.rank)] = status - 128;
}

template <class Function>
bool findPmixCall(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  return function != nullptr;
}

void noteLeaving(int status) {
  int none = 0;
  statusOfOneThatLeft.compare_exchange_strong(none, status);
}

// Neither PMIx's thread nor the application's may wait.
void inBackground(const std::function<void()>& task, std::chrono::seconds delay = {}) try {
  std::thread([task, delay] {
    std::this_thread::sleep_for(delay);
    task();
  }).detach();
} catch (const std::exception&) {
  _exit(unfinishedStatus);
}

// Has Open MPI treat the rank as dead, so that whoever waits for it gets an error.
void declareDead(pmix_proc_t rank) {
  pmix_info_t info{};
  std::strncpy(info.key, PMIX_EVENT_AFFECTED_PROC, PMIX_MAX_KEYLEN);
  info.value.type = PMIX_PROC;
  info.value.data.proc = &rank;
  notifyThroughPmix(PMIX_ERR_PROC_ABORTED_BY_SIG, &rank, PMIX_RANGE_PROC_LOCAL, &info, 1, nullptr,
                    nullptr);
}

// It may have finished its part and called MPI_Finalize, so only those who need it must end.
void onExitOf(const pmix_proc_t& rank, int status) {
  // This is how a shell or a Python script around the program passes on that it was killed.
  const bool killed = (status > 128 && status < 128 + NSIG) || status == 256 - SIGKILL;
  noteSignal(rank, status);
  if (!killed) {
    noteLeaving(status);
    Evidence::record(Evidence::Kind::Ended, status, std::to_string(rank.rank).c_str());
  }
  // Its last messages may not have been read yet.
  inBackground([rank] { declareDead(rank); }, std::chrono::seconds(killed ? 0 : 2));
}

[[noreturn]] void onAbortOf(const pmix_proc_t& rank, int code) {
  // It has then only missed the rank that left.
  if (statusOfOneThatLeft != 0) code = statusOfOneThatLeft;
  Evidence::record(Evidence::Kind::Aborted, code, std::to_string(rank.rank).c_str());
  noteLeaving((code & 0xff) != 0 ? code & 0xff : unfinishedStatus);
  _exit(statusOfOneThatLeft);
}

void onEvent(std::size_t /*handler*/, pmix_status_t event, const pmix_proc_t* source,
             pmix_info_t* info, std::size_t count, pmix_info_t* /*results*/,
             std::size_t /*resultCount*/, pmix_event_notification_cbfunc_fn_t done, void* extra) {
  pmix_proc_t rank = *source;
  int code = unfinishedStatus;
  for (const pmix_info_t* each = info; each != info + count; ++each) {
    if (std::strcmp(each->key, PMIX_EXIT_CODE) == 0 && each->value.type == PMIX_INT)
      code = each->value.data.integer;
    if (std::strcmp(each->key, PMIX_EVENT_AFFECTED_PROC) == 0 && each->value.type == PMIX_PROC)
      rank = *each->value.data.proc;
  }
  if (event == PMIX_ERR_PROC_ABORTED_BY_SIG) {
    noteSignal(rank, code);
    // Open MPI's own handler comes next, and is what tells it of the death.
    if (done != nullptr) done(PMIX_EVENT_NO_ACTION_TAKEN, nullptr, 0, nullptr, nullptr, extra);
    return;
  }
  if (event == PMIX_ERR_PROC_REQUESTED_ABORT) onAbortOf(rank, code);
  if (event == PMIX_ERR_EXIT_NONZERO_TERM) {
    onExitOf(rank, code);
  } else {
    noteLeaving(unfinishedStatus);
    if (event == stuckWithException && !isStuck) inBackground([rank] { declareDead(rank); });
  }
  if (done != nullptr) done(PMIX_EVENT_ACTION_COMPLETE, nullptr, 0, nullptr, nullptr, extra);
}

bool registerForEvents() {
  decltype(&PMIx_Register_event_handler) subscribe = nullptr;
  if (!findPmixCall(subscribe, "PMIx_Register_event_handler") ||
      !findPmixCall(abortThroughPmix, "PMIx_Abort") ||
      !findPmixCall(notifyThroughPmix, "PMIx_Notify_event"))
    return false;
  // One at a time, since such handlers come before Open MPI's. PMIx replays what came earlier.
  for (pmix_status_t event : {PMIX_ERR_PROC_REQUESTED_ABORT, quitWithZero, stuckWithException,
                              PMIX_ERR_EXIT_NONZERO_TERM, PMIX_ERR_PROC_ABORTED_BY_SIG}) {
    if (subscribe(&event, 1, nullptr, 0, onEvent, nullptr, nullptr) < 0) return false;
  }
  return true;
}

}  // namespace

void listen() {
  static const bool registered = Ulfm::enabled() && registerForEvents();
  listening = registered;
}

void quit(int status) {
  std::fflush(nullptr);
  // All ranks may be leaving, and another may have the reason to print.
  constexpr std::chrono::milliseconds grace(250);
  if (listening && status != 0) std::this_thread::sleep_for(grace);
  Evidence::record(Evidence::Kind::Quit, status);
  if (!listening) return;
  if (status != 0) {
    abortThroughPmix(status, nullptr, nullptr, 0);
    return;
  }
  // A program may simply never call MPI_Finalize. The others must hear this before they miss it.
  notifyThroughPmix(quitWithZero, nullptr, PMIX_RANGE_NAMESPACE, nullptr, 0, nullptr, nullptr);
  std::this_thread::sleep_for(grace);
}

// Tpetra::ScopeGuard makes this call for an exception that the other ranks may not have. If they do
// come, PMIx has shut down by the time of the notice, and refuses it.
void finalizing() {
  if (!listening || std::uncaught_exceptions() == 0) return;
  const auto giveNotice = [] {
    isStuck = true;
    notifyThroughPmix(stuckWithException, nullptr, PMIX_RANGE_NAMESPACE, nullptr, 0, nullptr,
                      nullptr);
  };
  inBackground(giveNotice, std::chrono::seconds(3));
}

void followAnyThatLeft() {
  const int status = statusOfOneThatLeft;
  if (status == 0) return;
  Evidence::record(Evidence::Kind::Aborted, status);
  abortThroughPmix(status, nullptr, nullptr, 0);
  _exit(status);
}

// The names that programs publish are kept by mpirun, not by this host's daemon.
bool launcherAnswers() {
  decltype(&PMIx_Lookup) lookUp = nullptr;
  if (!findPmixCall(lookUp, "PMIx_Lookup")) return true;
  pmix_pdata_t name{};
  std::strncpy(name.key, "esr.nothing", PMIX_MAX_KEYLEN);
  const pmix_status_t status = lookUp(&name, 1, nullptr, 0);
  return status == PMIX_SUCCESS || status == PMIX_ERR_NOT_FOUND || status == PMIX_ERR_INIT ||
         status == PMIX_ERR_NOT_SUPPORTED;
}

int signalThatEnded(int worldRank) {
  const std::lock_guard lock(signals().mutex);
  const auto found = signals().ofRank.find(worldRank);
  return found != signals().ofRank.end() ? found->second : 0;
}

#else

int signalThatEnded(int /*worldRank*/) {
  return 0;
}

bool launcherAnswers() {
  return true;
}

void listen() {}

void quit(int status) {
  std::fflush(nullptr);
  Evidence::record(Evidence::Kind::Quit, status);
}

void finalizing() {}

void followAnyThatLeft() {}

#endif

}  // namespace ESR::Endings
