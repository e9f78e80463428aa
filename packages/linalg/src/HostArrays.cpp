#include "linalg/HostArrays.hpp"

#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

template <class Result, class View>
Result unheld(const View& view) {
  return Result(const_cast<typename View::non_const_value_type*>(view.data()), view.size());
}

// Tpetra has no way to ask whether it would refuse. Where the host stands in for a device it never
// does, and the copies are what needs testing.
template <class Borrow, class Copy>
auto borrowedOrCopied(const Borrow& borrow, const Copy& copy) {
  if (Kokkos::SpaceAccessibility<Map::execution_space, Kokkos::HostSpace>::accessible)
    return copy();
  try {
    return borrow();
  } catch (const std::runtime_error&) {
    return copy();
  }
}

}  // namespace

CrsGraph::local_graph_host_type hostArraysOf(const CrsGraph& graph) {
  if (!hasDeviceMemory) return graph.getLocalGraphHost();
  using Local = CrsGraph::local_graph_host_type;
  return borrowedOrCopied(
      [&] {
        const Local local = graph.getLocalGraphHost();
        return Local(unheld<Local::entries_type>(local.entries),
                     unheld<Local::row_map_type>(local.row_map));
      },
      [&] {
        const auto local = graph.getLocalGraphDevice();
        return Local(copyAs<Local::entries_type>(local.entries),
                     copyAs<Local::row_map_type>(local.row_map));
      });
}

CrsMatrix::local_matrix_host_type hostArraysOf(const CrsMatrix& matrix) {
  if (!hasDeviceMemory) return matrix.getLocalMatrixHost();
  using Local = CrsMatrix::local_matrix_host_type;
  const auto values =
      borrowedOrCopied([&] { return unheld<Local::values_type>(valuesOnHost(matrix)); },
                       [&] { return copyAs<Local::values_type>(valuesOnDevice(matrix)); });
  return {"ESR::matrix", localRows(*matrix.getColMap()), values,
          hostArraysOf(*matrix.getCrsGraph())};
}

}  // namespace ESR::ESR_INSTANCE
