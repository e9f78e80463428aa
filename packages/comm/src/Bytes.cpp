#include "ESR_Bytes.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

namespace ESR::Details {

void* allocateBulk(std::size_t bytes) {
  constexpr std::size_t hugePage = std::size_t{2} << 20U;
  constexpr std::size_t cacheLine = 64;
  const bool huge = bytes >= hugePage / 2;
  if (huge) bytes = (bytes + hugePage - 1) / hugePage * hugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? hugePage : cacheLine, std::max(bytes, cacheLine)) != 0) {
    throw std::bad_alloc();
  }
#ifdef MADV_HUGEPAGE
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void freeBulk(void* memory) noexcept {
  std::free(memory);
}

}  // namespace ESR::Details
