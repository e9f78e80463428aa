#include "Chunk.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <mutex>

#include "ESR_Errors.hpp"

namespace ESR {
namespace {

// A fixed table, as a signal handler reads it.
std::array<std::atomic<Chunk*>, 4096> guardedChunks{};
struct sigaction handlerBefore{};

void onFault(int signal, siginfo_t* info, void* context) {
  for (const auto& slot : guardedChunks) {
    Chunk* chunk = slot;
    if (chunk != nullptr && info->si_code == SEGV_ACCERR && chunk->holds(info->si_addr))
      return chunk->noteWrite();
  }
  if ((handlerBefore.sa_flags & SA_SIGINFO) != 0) {
    handlerBefore.sa_sigaction(signal, info, context);
  } else if (handlerBefore.sa_handler != SIG_DFL && handlerBefore.sa_handler != SIG_IGN) {
    handlerBefore.sa_handler(signal);
  } else {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

std::atomic<Chunk*>* guard(Chunk* chunk) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action{};
    action.sa_sigaction = onFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &handlerBefore);
  });
  for (auto& slot : guardedChunks) {
    Chunk* none = nullptr;
    if (slot.compare_exchange_strong(none, chunk)) return &slot;
  }
  return nullptr;  // Checksums serve for this one.
}

}  // namespace

// A sandbox that forbids the call gives another error.
bool hostCanRead(void* memory) {
  std::byte first{};
  const iovec to{&first, 1};
  const iovec from{memory, 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

Chunk::Chunk(std::size_t size, bool guarded)
    : size_(size), mapped_(std::max<std::size_t>(size, 1)) {
  void* memory = mmap(nullptr, mapped_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  memory_ = static_cast<std::byte*>(memory);
  if (guarded) slot_ = guard(this);
}

Chunk::~Chunk() {
  if (slot_ != nullptr) *slot_ = nullptr;
  if (isAllocated()) munmap(memory_, mapped_);
}

// In this order, and the opposite in arm(), the pages are never writable unnoticed.
void Chunk::noteWrite() {
  if (isGuarded()) mprotect(memory_, mapped_, PROT_READ | PROT_WRITE);
  ++writes_;
}

unsigned Chunk::arm() {
  const unsigned count = writes_;
  if (isGuarded() && (open_ || mprotect(memory_, mapped_, PROT_READ) != 0)) ++writes_;
  return count;
}

void Chunk::holdOpen(bool open) {
  open_ = open;
  if (open) noteWrite();
}

}  // namespace ESR
