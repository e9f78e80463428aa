// What differs between Trilinos 13.2 and later releases.
#pragma once

#include <Trilinos_version.h>

#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

using CrsGraph = CrsMatrix::crs_graph_type;
using RowMatrix = Tpetra::RowMatrix<Scalar>;

// Later releases return Unconverged.
constexpr bool belosThrowsOnNaN = TRILINOS_MAJOR_MINOR_VERSION < 160000;

inline int localRows(const Map& map) {
#if TRILINOS_MAJOR_MINOR_VERSION >= 130400
  return static_cast<int>(map.getLocalNumElements());
#else
  return static_cast<int>(map.getNodeNumElements());
#endif
}

inline std::size_t longestRow(const CrsMatrix& matrix) {
#if TRILINOS_MAJOR_MINOR_VERSION >= 130400
  return matrix.getLocalMaxNumRowEntries();
#else
  return matrix.getNodeMaxNumRowEntries();
#endif
}

}  // namespace ESR::ESR_INSTANCE
