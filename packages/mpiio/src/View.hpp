// A rank's view of a file. A position counts the bytes that the view shows.
#pragma once

#include "Datatype.hpp"
#include "filecache/Extent.hpp"

namespace ESR::Cache {

class View {
 public:
  View() : View(0, MPI_BYTE, MPI_BYTE, "native") {}
  View(MPI_Offset displacement, MPI_Datatype element, MPI_Datatype tile,
       const char* representation);

  std::int64_t elementSize() const { return elementSize_; }
  // If not, MPI itself must make the accesses, and the calls below have no meaning.
  bool isUnderstood() const { return tile_.has_value(); }

  // Throws CacheError if they would lie outside any file.
  Extents extentsOf(std::int64_t position, std::int64_t bytes) const;
  // The first that is not inside a file of this size.
  std::int64_t positionAtEnd(std::int64_t fileSize) const;

 private:
  std::int64_t displacement_;
  std::int64_t elementSize_ = 1;
  std::optional<Layout> tile_;
  std::vector<std::int64_t> positionOfRun_;
};

}  // namespace ESR::Cache
