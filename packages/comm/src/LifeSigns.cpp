#include "comm/LifeSigns.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "Endings.hpp"
#include "comm/Evidence.hpp"

namespace ESR::LifeSigns {
namespace {

// In milliseconds. Trivially destructible, because the thread runs while the process exits.
std::atomic<long long> period{0};
std::atomic<long long> lastSign{0};
std::atomic<long long> lastWaking{0};  // from a long silence
std::atomic<long long> lastAnsweredQuestion{0};

// Unlike the steady clock, this one runs while the machine is suspended.
long long now() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec * 1000LL + time.tv_nsec / 1000000;
}

bool isLongAgo(long long then) {
  return now() - then > period * Evidence::lifeSignsInTimeout / 2;
}

// In this order, since the thread notes a waking before its sign.
bool mayBeGivenUp() {
  return isLongAgo(std::max<long long>(lastSign, lastAnsweredQuestion)) ||
         lastAnsweredQuestion < lastWaking;
}

void* giveSigns(void* /*nothing*/) {
  do {
    std::this_thread::sleep_for(std::chrono::milliseconds(period));
    const long long time = now();
    if (isLongAgo(lastSign)) lastWaking = time;
    lastSign = time;
  } while (Evidence::record(Evidence::Kind::Alive, getpid()));
  return nullptr;
}

}  // namespace

void begin() noexcept {
  const char* milliseconds = std::getenv(Evidence::lifeSignVariable);
  period = milliseconds != nullptr ? std::max(0LL, std::strtoll(milliseconds, nullptr, 10)) : 0;
  if (period == 0) return;
  lastSign = now();
  // The thread inherits this mask, so that the application's signals reach its own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, giveSigns, nullptr) == 0) {
    pthread_setname_np(thread, Evidence::lifeSignThread);
    pthread_detach(thread);
    pthread_atfork(nullptr, nullptr, [] { period = 0; });
  } else {
    period = 0;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void dieIfGivenUp() {
  while (period != 0 && mayBeGivenUp()) {
    const long long asked = now();
    if (!Endings::launcherAnswers()) std::raise(SIGKILL);
    lastAnsweredQuestion = asked;
  }
}

}  // namespace ESR::LifeSigns
