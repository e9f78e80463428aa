// Who adopts which lost rows. A plain function of plain data.
#pragma once

#include "solver/Layout.hpp"

namespace ESR {

struct Survivor {
  long long entries = 0;
  bool isSpare = false;  // newly drafted, so without rows
};

// A survivor whose halo included rows of a dead rank.
struct Neighbour {
  int rank = 0;
  long long sharedRows = 0;
  double meanRow = 0;          // of those, by the dead rank's local index
  std::vector<int> rows = {};  // themselves; needed only with a part's graph

  auto fields() { return std::tie(rank, sharedRows, meanRow, rows); }
};

// The links among a dead rank's rows, by its local index.
struct PartGraph {
  std::vector<std::size_t> starts = {};  // empty if they are unknown
  std::vector<int> links = {};
  // From a row to a position of a lost part that comes before this one.
  std::vector<std::pair<int, BlockId>> toEarlierParts = {};
};

struct LostPart {
  BlockId firstPosition = 0;
  std::vector<int> entriesInRow;
  std::vector<Neighbour> neighbours;
  PartGraph graph = {};
};

// A spare takes a whole part. The other parts go, in whole groups of `rowBlockSize`, to as few
// ranks as keep each within 1.1 times the mean number of entries, neighbours first. A rank that
// starts above that gets nothing. A part is cut along its graph, or without one into stretches.
// `lost` rises by position.
Adoption planAdoption(const std::vector<Survivor>& survivors, const std::vector<LostPart>& lost,
                      int rowBlockSize);

// The ranks that have the other end of each of these links, which begin at `rows`. -1 is nobody.
void addNeighbours(LostPart& part, const std::vector<int>& rows, const std::vector<int>& ranks);

// Whether the neighbours each touch only a short stretch of the part, as in a slab. Stretches then
// cut it as well as its graph would, and keep a banded matrix banded.
bool isOrderedByNeighbours(const LostPart& part);

}  // namespace ESR
