// This rank's log, and its mirrors in other failure domains. All copies have the same bytes in the
// same places.
#pragma once

#include "nodes/Nodes.hpp"

namespace ESR::Cache {

class WriteLog {
 public:
  // Collective. It grows as it is needed, up to `limit` bytes.
  WriteLog(Nodes& nodes, const Description& description, std::uint64_t limit);

  // Clears the log if the mark is of a new epoch.
  void follow(const Mark& mark);
  // Whether all copies now have room for this write.
  bool makeRoom(const Extents& extents, bool beyondLimit = false);
  // Gives back all the room that no write has.
  void shrink();

  void append(std::uint64_t time, const Extents& extents, const std::byte* bytes);
  void setMark(const Mark& mark);

 private:
  void tellCopies(Order order, const Pieces& pieces = {});
  void resize(std::uint64_t bytes);

  Nodes& nodes_;
  std::uint64_t stamp_;
  std::uint64_t limit_;
  std::vector<int> holders_;
  std::uint64_t capacity_ = sizeOfSegment(0);
  std::uint64_t epoch_ = 0;
  std::uint64_t writes_ = 0;
  std::uint64_t end_ = 0;
};

// As many as were asked for, if there are the failure domains.
int possibleMirrors(const Nodes& nodes, int wanted);

}  // namespace ESR::Cache
