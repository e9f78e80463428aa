#include "linalg/Digest.hpp"

#include "linalg/GlobalIds.hpp"
#include "linalg/HostArrays.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

using PoolFormat::bytesOf;
using PoolFormat::checksumOf;

// Pieces of a fixed size are hashed side by side, so the number of threads makes no difference.
template <class T>
std::uint64_t hashOf(const T* values, std::size_t count) {
  constexpr std::size_t perPiece = (std::size_t{1} << 18U) / sizeof(T);
  const auto bytesOfRun = [](const auto* first, std::size_t length) {
    return ByteSpan{reinterpret_cast<const std::byte*>(first), length * sizeof(*first)};
  };
  std::vector<std::uint64_t> pieces((count + perPiece - 1) / perPiece);
  Kernels::onThreads<HostSpace>("ESR::digest", pieces.size(), [&](std::size_t i) {
    const std::size_t first = i * perPiece;
    pieces[i] = checksumOf({bytesOfRun(values + first, std::min(perPiece, count - first))});
  });
  return checksumOf({bytesOfRun(pieces.data(), pieces.size())});
}

template <class Array>
std::uint64_t hashOf(const Array& array) {
  return hashOf(array.data(), array.size());
}

template <class... Numbers>
std::uint64_t combined(const Numbers... numbers) {
  return checksumOf({bytesOf(numbers)...});
}

template <class LocalGraph>
std::uint64_t hashOfGraph(const Map& rows, const Map& columns, const LocalGraph& local) {
  return combined(digestOf(rows), digestOf(columns), hashOf(local.row_map), hashOf(local.entries));
}

}  // namespace

std::uint64_t digestOf(const Map& map) {
  if (localRows(map) == 0) return 0;  // whose lowest index depends on how the map was made
  // A rank's run of rows stays the same when another rank's have gaps.
  if (const GlobalOrdinal* rows = GlobalIds(map).withGaps()) return hashOf(rows, localRows(map));
  return combined(map.getMinGlobalIndex(), localRows(map));
}

std::uint64_t digestOfRowLengths(const CrsGraph& graph) {
  return combined(digestOf(*graph.getRowMap()), hashOf(hostArraysOf(graph).row_map));
}

std::uint64_t digestOf(const CrsGraph& graph) {
  return hashOfGraph(*graph.getRowMap(), *graph.getColMap(), hostArraysOf(graph));
}

std::uint64_t digestOf(const CrsMatrix& matrix) {
  const auto local = hostArraysOf(matrix);
  return combined(hashOfGraph(*matrix.getRowMap(), *matrix.getColMap(), local.graph),
                  hashOf(local.values));
}

std::uint64_t digestOfValues(const CrsMatrix& matrix) {
  return hashOf(hostArraysOf(matrix).values);
}

std::uint64_t digestOf(const Columns& vectors) {
  return hashOf(onHost(vectors));
}

}  // namespace ESR::ESR_INSTANCE
