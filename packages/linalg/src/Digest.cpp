#include "linalg/Digest.hpp"

#include "linalg/GlobalIds.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR {
namespace {

using PoolFormat::bytesOf;
using PoolFormat::checksumOf;

template <class Array>
ByteSpan contentsOf(const Array& array) {
  return {reinterpret_cast<const std::byte*>(array.data()), array.size() * sizeof(*array.data())};
}

}  // namespace

std::uint64_t digestOf(const Map& map) {
  // A rank's run of rows stays the same when another rank's have gaps.
  if (const GlobalOrdinal* rows = GlobalIds(map).withGaps())
    return checksumOf({{reinterpret_cast<const std::byte*>(rows), localRows(map) * sizeof(*rows)}});
  return checksumOf({bytesOf(map.getMinGlobalIndex()), bytesOf(localRows(map))});
}

std::uint64_t digestOfRowLengths(const CrsGraph& graph) {
  return checksumOf(
      {bytesOf(digestOf(*graph.getRowMap())), contentsOf(graph.getLocalGraphHost().row_map)});
}

std::uint64_t digestOf(const CrsGraph& graph) {
  const auto local = graph.getLocalGraphHost();
  return checksumOf({bytesOf(digestOf(*graph.getRowMap())), bytesOf(digestOf(*graph.getColMap())),
                     contentsOf(local.row_map), contentsOf(local.entries)});
}

std::uint64_t digestOf(const CrsMatrix& matrix) {
  const auto local = matrix.getLocalMatrixHost();
  return checksumOf({bytesOf(digestOf(*matrix.getRowMap())), bytesOf(digestOf(*matrix.getColMap())),
                     contentsOf(local.graph.row_map), contentsOf(local.graph.entries),
                     contentsOf(local.values)});
}

std::uint64_t digestOfValues(const CrsMatrix& matrix) {
  return checksumOf({contentsOf(matrix.getLocalMatrixHost().values)});
}

std::uint64_t digestOf(const Columns& vectors) {
  return checksumOf({contentsOf(vectors)});
}

}  // namespace ESR
