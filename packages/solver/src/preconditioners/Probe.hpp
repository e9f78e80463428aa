#pragma once

#include "comm/Hash.hpp"
#include "linalg/Columns.hpp"
#include "linalg/GlobalIds.hpp"

namespace ESR::ESR_INSTANCE {

// What a preconditioner is tried on: entries from 1 to 2 that depend on the global row alone.
inline OwnedColumns probeFor(const Map& map, int width = 1) {
  const GlobalIds ids(map);
  OwnedColumns probe(ids.size(), width);
  forEachRowOf(ids.size(), [&](int row) {
    for (int c = 0; c < width; ++c) probe(row, c) = 1 + unitNoise(ids[row]);
  });
  return probe;
}

}  // namespace ESR::ESR_INSTANCE
