// What differs between Trilinos 13.2 and later releases.
#pragma once

#include <Trilinos_version.h>

#include <Tpetra_Details_Behavior.hpp>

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

inline std::size_t localEntries(const CrsMatrix& matrix) {
#if TRILINOS_MAJOR_MINOR_VERSION >= 130400
  return matrix.getLocalNumEntries();
#else
  return matrix.getNodeNumEntries();
#endif
}

// For reading. They leave the other side current, where that can be helped.
#if TRILINOS_MAJOR_MINOR_VERSION >= 140000
inline auto valuesOnDevice(const CrsMatrix& matrix) {
  return matrix.getLocalValuesDevice(Tpetra::Access::ReadOnly);
}
inline auto valuesOnHost(const CrsMatrix& matrix) {
  return matrix.getLocalValuesHost(Tpetra::Access::ReadOnly);
}
#else
inline auto valuesOnDevice(const CrsMatrix& matrix) {
  return matrix.getLocalMatrixDevice().values;
}
inline auto valuesOnHost(const CrsMatrix& matrix) {
  return matrix.getLocalMatrixHost().values;
}
#endif

inline bool mpiTakesDeviceMemory() {
#if TRILINOS_MAJOR_MINOR_VERSION >= 140000
  return Tpetra::Details::Behavior::assumeMpiIsGPUAware();
#else
  return Tpetra::Details::Behavior::assumeMpiIsCudaAware();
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
