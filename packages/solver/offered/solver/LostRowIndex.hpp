// Finds out which rows were lost when even the record of that is gone.
#pragma once

#include "ESR_Store.hpp"
#include "solver/System.hpp"

namespace ESR::ESR_INSTANCE {

// Every global row between these two.
struct RowSpan {
  GlobalOrdinal indexBase = 0;
  GlobalOrdinal lowest = 0;
  GlobalOrdinal highest = 0;
  long long entries = 0;  // in the whole matrix
};

// Collective. Submits a stand-in for the row index to an empty store. The lost rows are those of
// `span` that no survivor has; they fill the `lost` positions in rising order, which need not be
// the order they had. `before` is null on a drafted spare. The row map must have no gaps.
void submitGuessedRowIndex(Store& store, const Job& job, const System* before, const RowSpan& span,
                           const std::vector<BlockRange>& lost);

}  // namespace ESR::ESR_INSTANCE
