// The graph of a solve's matrix, which outlives the solve so that a restore can cut along it.
#pragma once

#include <array>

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
            const Replication& replication);
  // Whether it is laid out so, and has all the rows of the dead. The next two
  // then take positions in that layout.
  bool covers(const Layout& layout);
  // Of the dead. `ids` are the global rows at those positions.
  GlobalRows load(const std::vector<BlockRange>& positions, const std::vector<GlobalOrdinal>& ids);
  // Keeps it for a restored map too, as another rank may die before the next solve. This rank's
  // rows there were at `positions`.
  void follow(const std::vector<BlockRange>& positions, const Replication& replication);
  // Makes new copies in place of those on dead ranks.
  void repair() { store_.repair(); }

 private:
  Job& job_;
  Store store_;
  Layout noted_;
  // Of two entries, since a commit's layout is needed until the restored one has been committed.
  std::array<Layout, 2> layouts_;
  int covering_ = 0;
};

}  // namespace ESR::ESR_INSTANCE
