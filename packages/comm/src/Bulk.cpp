#include "comm/Bulk.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <mutex>

#include "ESR_Bytes.hpp"

namespace ESR {
namespace {

constexpr std::size_t hugePage = std::size_t{2} << 20U;

std::size_t wholePages(std::size_t bytes) {
  return (bytes + hugePage - 1) / hugePage * hugePage;
}

// Only if huge pages would hold most of it.
bool isLarge(std::size_t bytes) {
  return bytes > 0 && wholePages(bytes) - bytes <= bytes / 8;
}

// The part that lies in huge pages. The rest has small ones, unless it nearly fills a huge one.
std::size_t inHugePages(std::size_t bytes) {
  return (bytes + hugePage / 8) / hugePage * hugePage;
}

class Pages {
 public:
  void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const std::size_t huge = inHugePages(bytes);
    std::byte* const memory = mapAligned(wholePages(bytes));
    madvise(memory, huge, MADV_HUGEPAGE);
    madvise(memory + huge, wholePages(bytes) - huge, MADV_NOHUGEPAGE);
    // Moving a page keeps it touched. What is not moved in gets fresh pages as it is written.
    std::size_t filled = 0;
    for (; filled < huge && !idle_.empty(); idle_.pop_back(), filled += hugePage) {
      if (mremap(idle_.back(), hugePage, hugePage, MREMAP_MAYMOVE | MREMAP_FIXED,
                 memory + filled) == MAP_FAILED)
        break;
    }
    mapped_ += std::max(bytes, huge) - filled;
    return memory;
  }

  void give(std::byte* memory, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const std::size_t huge = inHugePages(bytes);
    if (bytes > huge) {
      munmap(memory + huge, hugePage);
      mapped_ -= bytes - huge;
    }
    for (std::size_t offset = huge; offset > 0; offset -= hugePage)
      idle_.push_back(memory + offset - hugePage);
    if (reusers_ == 0) unmapIdle();
  }

  void countReuser(int change) {
    const std::lock_guard lock(mutex_);
    reusers_ += change;
    if (reusers_ == 0) unmapIdle();
  }

  std::size_t mapped() {
    const std::lock_guard lock(mutex_);
    return mapped_;
  }

 private:
  static std::byte* mapAligned(std::size_t bytes) {
    void* mapping =
        mmap(nullptr, bytes + hugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    const auto address = reinterpret_cast<std::uintptr_t>(mapping);
    const std::size_t before = wholePages(address) - address;
    std::byte* const memory = static_cast<std::byte*>(mapping) + before;
    if (before > 0) munmap(mapping, before);
    munmap(memory + bytes, hugePage - before);
    return memory;
  }

  void unmapIdle() {
    for (std::byte* page : idle_) munmap(page, hugePage);
    mapped_ -= idle_.size() * hugePage;
    idle_.clear();
  }

  std::mutex mutex_;
  std::vector<std::byte*> idle_;
  std::size_t mapped_ = 0;
  int reusers_ = 0;
};

// Never destroyed, as a static object of the application may hold a Buffer.
Pages& pages() {
  static auto* const all = new Pages;
  return *all;
}

}  // namespace

void* Details::allocateBulk(std::size_t bytes) {
  if (isLarge(bytes)) return pages().take(bytes);
  constexpr std::size_t cacheLine = 64;
  void* memory = nullptr;
  if (posix_memalign(&memory, cacheLine, std::max(bytes, cacheLine)) != 0) throw std::bad_alloc();
  return memory;
}

void Details::freeBulk(void* memory, std::size_t bytes) noexcept {
  isLarge(bytes) ? pages().give(static_cast<std::byte*>(memory), bytes) : std::free(memory);
}

BulkReuse::BulkReuse() {
  pages().countReuser(1);
}

BulkReuse::~BulkReuse() {
  pages().countReuser(-1);
}

void adviseHugePages(void* memory, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  const std::size_t before = wholePages(address) - address;
  if (bytes >= before + hugePage)
    madvise(static_cast<std::byte*>(memory) + before, (bytes - before) / hugePage * hugePage,
            MADV_HUGEPAGE);
}

std::size_t bulkBytesMapped() {
  return pages().mapped();
}

}  // namespace ESR
