#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace ESR {
namespace Details {

void* allocateBulk(std::size_t bytes);
void freeBulk(void* memory, std::size_t bytes) noexcept;

/// Leaves elements uninitialised and asks for huge pages: for a buffer that is written once,
/// zeroing and page faults cost more than the write.
template <class T>
struct BulkAllocator {
  using value_type = T;
  BulkAllocator() = default;
  template <class U>
  explicit BulkAllocator(const BulkAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocateBulk(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept { freeBulk(memory, count * sizeof(T)); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BulkAllocator& /*other*/) const { return true; }
  bool operator!=(const BulkAllocator& /*other*/) const { return false; }
};

}  // namespace Details

/// A vector whose new elements start uninitialised.
template <class T>
using Buffer = std::vector<T, Details::BulkAllocator<T>>;

using Bytes = Buffer<std::byte>;

/// Bytes that something else owns.
struct ByteSpan {
  const std::byte* data = nullptr;
  std::size_t size = 0;
};

inline ByteSpan spanOf(const Bytes& bytes) {
  return {bytes.data(), bytes.size()};
}

}  // namespace ESR
