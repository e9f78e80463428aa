// The memory behind large Buffers, which is mapped apart from malloc's.
#pragma once

#include <cstddef>

namespace ESR {

// While one of these lives, the pages of a freed Buffer go to the next. A set-up makes many that it
// needs only briefly, and the first touch of a fresh page costs more than filling it.
class BulkReuse {
 public:
  BulkReuse();
  ~BulkReuse();
  BulkReuse(const BulkReuse&) = delete;
  BulkReuse& operator=(const BulkReuse&) = delete;

  // Gives the pages that no Buffer has now back to the system.
  static void releaseIdle();
};

// For memory that something else has allocated, and not yet touched.
void adviseHugePages(void* memory, std::size_t bytes);

// Of the pages that a Buffer has, or that await the next.
std::size_t bulkBytesResident();

}  // namespace ESR
