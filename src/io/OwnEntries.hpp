// Brings each rank the entries that a matrix file has for its rows.
#pragma once

#include <mpi.h>

#include <tuple>

#include "MatrixMarket.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

// A local row, a global column and a value each.
using Entries = std::vector<std::tuple<int, GlobalOrdinal, Scalar>>;

// In no order, and with any duplicates.
struct OwnEntries {
  Entries entries;
  Entries fromAbove;  // those that a symmetric file stores above the diagonal
  Entries mirrored;   // of −Aᴴ, if they were asked for
};

// Of the entry that is being visited.
Scalar valueOf(double realPart, const MatrixMarketReader& file);

// Collective, and throws on all ranks. Each rank reads a part of `file` if it can be divided, and
// else all of it.
OwnEntries readOwnEntries(const std::string& path, MatrixMarketReader& file, const Map& map,
                          MPI_Comm raw, bool withMirrored);

}  // namespace ESR::ESR_INSTANCE
