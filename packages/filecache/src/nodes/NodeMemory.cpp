#include "nodes/NodeMemory.hpp"

#include <sys/mman.h>

namespace ESR::Cache {
namespace {

static_assert(std::atomic<std::uint64_t>::is_always_lock_free, "processes share these");

// Each flag has a cache line.
constexpr std::uint64_t offsetOfFlag(int seat) {
  return PoolFormat::aligned(sizeof(NodeState)) + seat * PoolFormat::alignment;
}

}  // namespace

NodeMemory::NodeMemory(const std::string& path, bool creates, int seats,
                       std::uint64_t pageBytesOfEach)
    : file_(path, creates ? O_RDWR | O_CREAT | O_EXCL : O_RDWR) {
  const std::uint64_t capacity = pageBytesOfEach / pageSize;
  const auto offsetOfPages = [&](int seat) {
    return offsetOfFlag(seats) + seat * Pages::bytesFor(capacity);
  };
  const std::uint64_t size = offsetOfPages(seats);
  if (creates) {
    requireWithinSizeLimit(size);
    lockAndReserve(file_, offsetOfPages(0));
    checkErrno(ftruncate(*file_, static_cast<off_t>(size)) == 0);
  }
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, *file_, 0);
  checkErrno(memory != MAP_FAILED);
  memory_.reset(static_cast<std::byte*>(memory), [size](std::byte* start) { munmap(start, size); });
  // Reading ahead would only fill the page cache with holes.
  madvise(memory, size, MADV_RANDOM);
  for (int seat = 0; seat < seats; ++seat) {
    pages_.emplace_back(file_, offsetOfPages(seat), memory_.get(), capacity);
    if (creates) pages_.back().initialise();
  }
}

std::atomic<bool>& NodeMemory::isInside(int seat) const {
  return *reinterpret_cast<std::atomic<bool>*>(memory_.get() + offsetOfFlag(seat));
}

}  // namespace ESR::Cache
