// Where the rows of a committed map go on the current communicator.
#pragma once

#include "ESR_Store.hpp"
#include "app/Version.hpp"

namespace ESR {

struct Placing {
  Teuchos::RCP<const Map> map;
  std::vector<BlockRange> positions;  // of this rank's rows, in the map's order
};

// Both are collective, and read the map's rows from `entry`.

// Survivors keep their rows, and the lost ones are adopted as a solve's are.
Placing placeRows(const Job& job, Store& store, const std::string& entry, const KeptMap& kept,
                  int rowBlockSize, const Teuchos::RCP<const Teuchos::Comm<int>>& comm);

// The rows of `from`, as `target` has them.
Placing placeRowsLike(const Placing& from, const Teuchos::RCP<const Map>& target);

}  // namespace ESR
