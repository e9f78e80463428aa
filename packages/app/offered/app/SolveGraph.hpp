// The graph of a solve's matrix, which outlives the solve so that a restore can cut along it.
#pragma once

#include <array>
#include <optional>

#include "ESR_Store.hpp"
#include "app/MapMark.hpp"
#include "linalg/Matrices.hpp"
#include "solver/Layout.hpp"

namespace ESR::ESR_INSTANCE {

// All methods are collective. It stays that of the first solve on its map.
class SolveGraph {
 public:
  explicit SolveGraph(Job& job) : job_(job), store_(job) {}

  void setCommittedMaps(std::vector<MapMark> marks) { committed_ = std::move(marks); }
  // Takes it if it is on one of those, unless the last one still is.
  void note(const CrsMatrix& matrix, const Layout& layout, const Replication& replication);
  // The entry that is on the committed map of this index, if it has all the rows of the dead. The
  // next two take positions in that map.
  std::optional<int> entryFor(int map, const Layout& layout);
  // Of the dead. `ids` are the global rows at those positions.
  GlobalRows load(int entry, const std::vector<BlockRange>& positions,
                  const std::vector<GlobalOrdinal>& ids);
  // Keeps it for a restored map too, as another rank may die before the next solve. This rank's
  // rows there were at `positions`.
  void follow(int entry, const Map& map, const std::vector<BlockRange>& positions,
              const Replication& replication);
  // Makes new copies in place of those on dead ranks.
  void repair() { store_.repair(); }

 private:
  Job& job_;
  Store store_;
  // A drafted spare knows none of these.
  std::vector<MapMark> committed_;
  MapMark noted_ = 0;
  // Of two entries, since a commit's map is needed until the restored one has been committed.
  std::array<MapMark, 2> marks_{};
};

}  // namespace ESR::ESR_INSTANCE
