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
  double meanRow = 0;  // of those, by the dead rank's local index
};

struct LostPart {
  BlockId firstPosition = 0;
  std::vector<int> entriesInRow;
  std::vector<Neighbour> neighbours;
};

// A spare takes a whole part. The other parts go, in whole groups of `rowBlockSize`, to as few
// ranks as keep each within 1.1 times the mean number of entries, neighbours first. A rank that
// starts above that gets nothing. `lost` rises by position.
Adoption planAdoption(const std::vector<Survivor>& survivors, const std::vector<LostPart>& lost,
                      int rowBlockSize);

}  // namespace ESR
