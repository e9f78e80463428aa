// The graph of a solve's matrix, which outlives the solve so that a restore can cut along it.
#pragma once

#include "ESR_Store.hpp"
#include "app/Version.hpp"
#include "linalg/Matrices.hpp"

namespace ESR::ESR_INSTANCE {

// All methods are collective. It stays that of the first solve on its map.
class SolveGraph {
 public:
  explicit SolveGraph(Job& job) : job_(job), store_(job) {}

  // Takes it if it is on one of the version's maps, unless the last one still is.
  void note(const CrsMatrix& matrix, const Layout& layout, const Version& version,
            Replication replication);
  // Whether it is laid out so, and has all the rows of the dead.
  bool covers(const Layout& layout);
  // Of the dead. `ids` are the global rows at those positions.
  GlobalRows load(const std::vector<BlockRange>& positions, const std::vector<GlobalOrdinal>& ids);

 private:
  Job& job_;
  Store store_;
  Layout layout_;
};

}  // namespace ESR::ESR_INSTANCE
