#include "comm/Bulk.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "ESR_Bytes.hpp"

namespace ESR {
namespace {

using Address = std::uintptr_t;

constexpr std::size_t cacheLine = 64;
constexpr std::size_t hugePage = std::size_t{2} << 20U;
// A smaller buffer on its own would leave most of a huge page unused.
constexpr std::size_t smallestAlone = 3 * hugePage / 8;
// While pages are reused, many come together.
constexpr std::size_t smallestAmongOthers = hugePage / 64;
constexpr std::size_t smallestRegion = 32 * hugePage;

std::size_t roundedUp(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

void* pointerTo(Address address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Packs buffers into huge pages, whose first touch costs a fraction of that of small ones.
class Arena {
 public:
  // Null if it is better left to malloc.
  void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes < smallestAlone && reusers_ == 0) return nullptr;
    const std::size_t size = roomFor(bytes);
    auto best = free_.end();
    for (auto gap = free_.begin(); gap != free_.end(); ++gap) {
      if (gap->second >= size && (best == free_.end() || gap->second < best->second)) best = gap;
    }
    if (best == free_.end()) {
      releaseFreePages();  // or the peak would count the gaps too
      best = mapRegion(size);
    }
    const auto [start, room] = *best;
    for (Address page = start / hugePage * hugePage; page < start + size; page += hugePage)
      touched_.insert(page);
    auto rest = free_.extract(best);
    rest.key() += size;
    rest.mapped() -= size;
    if (room > size) free_.insert(std::move(rest));
    return pointerTo(start);
  }

  // False if it did not come from here.
  bool give(void* memory, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto start = reinterpret_cast<Address>(memory);
    auto region = regions_.upper_bound(start);
    if (region == regions_.begin()) return false;
    --region;
    if (start >= region->first + region->second.size) return false;
    auto gap = free_.emplace(start, roomFor(bytes)).first;
    joinWithNext(gap);
    if (gap != free_.begin()) joinWithNext(std::prev(gap));
    if (reusers_ == 0) releaseFreePages();
    return true;
  }

  void countReuser(int change) {
    const std::lock_guard lock(mutex_);
    reusers_ += change;
    if (reusers_ == 0) releaseFreePages();
  }

  void releaseIdle() {
    const std::lock_guard lock(mutex_);
    releaseFreePages();
  }

  std::size_t resident() {
    const std::lock_guard lock(mutex_);
    return touched_.size() * hugePage;
  }

 private:
  using Extents = std::map<Address, std::size_t>;

  // The padding keeps vectors whose length is a power of two out of each other's cache sets.
  static std::size_t roomFor(std::size_t bytes) {
    if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
    return roundedUp(bytes, cacheLine) + 9 * cacheLine;
  }

  // A page more than is used gives room for the alignment, and keeps two regions' gaps apart.
  Extents::iterator mapRegion(std::size_t bytes) {
    const std::size_t size = std::max(smallestRegion, roundedUp(bytes, hugePage));
    void* mapping =
        mmap(nullptr, size + hugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    madvise(mapping, size + hugePage, MADV_HUGEPAGE);
    const Address start = roundedUp(reinterpret_cast<Address>(mapping), hugePage);
    regions_[start] = {mapping, size};
    return free_.emplace(start, size).first;
  }

  void joinWithNext(Extents::iterator gap) {
    const auto next = std::next(gap);
    if (next == free_.end() || gap->first + gap->second != next->first) return;
    gap->second += next->second;
    free_.erase(next);
  }

  void releaseFreePages() {
    for (auto gap = free_.begin(); gap != free_.end();) {
      const auto [start, size] = *gap;
      auto page = touched_.lower_bound(start);
      for (; page != touched_.end() && *page + hugePage <= start + size;
           page = touched_.erase(page))
        madvise(pointerTo(*page), hugePage, MADV_DONTNEED);
      const auto region = regions_.find(start);
      const bool unused = region != regions_.end() && region->second.size == size;
      if (unused) {
        munmap(region->second.mapping, size + hugePage);
        regions_.erase(region);
      }
      gap = unused ? free_.erase(gap) : std::next(gap);
    }
  }

  struct Region {
    void* mapping;
    std::size_t size;
  };

  std::mutex mutex_;
  std::map<Address, Region> regions_;
  Extents free_;
  std::set<Address> touched_;  // the pages that a buffer has had since their last release
  int reusers_ = 0;
};

// Never destroyed, as a static object of the application may hold a Buffer.
Arena& arena() {
  static auto* const all = new Arena;
  return *all;
}

}  // namespace

void* Details::allocateBulk(std::size_t bytes) {
  void* memory = bytes >= smallestAmongOthers ? arena().take(bytes) : nullptr;
  if (memory != nullptr) return memory;
  if (posix_memalign(&memory, cacheLine, std::max(bytes, cacheLine)) != 0) throw std::bad_alloc();
  return memory;
}

void Details::freeBulk(void* memory, std::size_t bytes) noexcept {
  if (bytes < smallestAmongOthers || !arena().give(memory, bytes)) std::free(memory);
}

BulkReuse::BulkReuse() {
  arena().countReuser(1);
}

BulkReuse::~BulkReuse() {
  arena().countReuser(-1);
}

void BulkReuse::releaseIdle() {
  arena().releaseIdle();
}

void adviseHugePages(void* memory, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  const std::size_t before = roundedUp(address, hugePage) - address;
  if (bytes >= before + hugePage)
    madvise(static_cast<std::byte*>(memory) + before, (bytes - before) / hugePage * hugePage,
            MADV_HUGEPAGE);
}

std::size_t bulkBytesResident() {
  return arena().resident();
}

}  // namespace ESR
