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
};

// For memory that something else has allocated, and not yet touched.
void adviseHugePages(void* memory, std::size_t bytes);

// In use or awaiting reuse.
std::size_t bulkBytesMapped();

}  // namespace ESR
