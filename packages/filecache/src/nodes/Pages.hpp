// The pages of the file whose home is one rank, in memory that all ranks of its node map. They are
// never flushed: after a crash, the file and the logs have all that they had.
#pragma once

#include <pthread.h>

#include "nodes/Orders.hpp"

namespace ESR::Cache {

// Small, since finding the memory for a new page is most of what a small write costs.
constexpr std::uint64_t pageSize = 1024;
// So much in a row has the same home.
constexpr std::uint64_t stripeSize = std::uint64_t{1} << 20U;
// From this size on, an access gains nothing from the pages.
constexpr std::uint64_t longAccess = std::uint64_t{1} << 16U;

// Any thread of any process may call these. A call throws ProcessFailure once one has died in
// another.
class Pages {
 public:
  // A part of `room`, which is a file with holes, from `offset` on. That is mapped at `memory`.
  Pages(const File& room, std::uint64_t offset, std::byte* memory, std::uint64_t capacity);
  static std::uint64_t bytesFor(std::uint64_t capacity);
  // Once, before any other call.
  void initialise();

  // Whether the extent now has pages. It keeps them until drop().
  bool reserve(Extent extent);
  void write(const Piece& piece, std::uint64_t epoch);
  void read(const Piece& piece, std::uint64_t epoch, const TargetFile& file);
  // Writes exactly the bytes that were written in this epoch, and returns whether there were any.
  bool flush(std::uint64_t epoch, const TargetFile& file);
  void drop();

 private:
  struct Header;
  struct Page;
  class Lock;

  static std::uint64_t bytesOfIndex(std::uint64_t capacity);
  std::uint64_t offsetOfPage(std::uint64_t place) const;
  Page& pageAt(std::uint64_t place) const;
  Page* find(std::uint64_t number, bool adds);
  bool hasRoomForAnother();
  void load(const Piece& piece, std::uint64_t epoch, const TargetFile& file);

  const File& room_;
  std::uint64_t offset_;
  std::byte* memory_;
  std::uint64_t capacity_;
  Header& header_;
};

}  // namespace ESR::Cache
