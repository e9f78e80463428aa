// A matrix row is a byte that gives the width of its columns, then each value with its column as a
// distance from the diagonal. That mostly fits in 32 bits, whatever the global ordinal.
#include "linalg/RowBlocks.hpp"

#include <cstdint>
#include <limits>

#include "comm/Wire.hpp"
#include "linalg/GlobalIds.hpp"
#include "linalg/HostArrays.hpp"
#include "storage/BlocksView.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// On the threads. pack(row, where) writes the row's block, and returns its end.
template <class Pack>
void fill(Blocks& blocks, BlockId first, int rows, const Pack& pack) {
  forEachRunOf(rows, 1, [&](int /*column*/, int begin, int end) {
    std::byte* next = blocks.data(first + begin);
    for (int row = begin; row < end; ++row) next = pack(row, next);
  });
}

bool distancesAreShort(const Map& rows, const Map& columns) {
  constexpr std::int64_t reach = std::numeric_limits<std::int32_t>::max();
  const auto near = [&](std::int64_t high, std::int64_t low) { return high - low <= reach; };
  return localRows(rows) == 0 || localRows(columns) == 0 ||
         (near(columns.getMaxGlobalIndex(), rows.getMinGlobalIndex()) &&
          near(rows.getMaxGlobalIndex(), columns.getMinGlobalIndex()));
}

template <class Distance>
Blocks packRows(const CrsMatrix& matrix, BlockId first) {
  const auto local = hostArraysOf(matrix);
  const auto starts = local.graph.row_map;
  const Map& rowMap = *matrix.getRowMap();
  const std::vector<GlobalOrdinal> globalColumn = globalRowsOf(*matrix.getColMap());
  const GlobalIds ids(rowMap);
  const int rows = ids.size();
  Blocks blocks({first, static_cast<BlockId>(rows)}, [&](BlockId id) {
    return 1 + (starts(id - first + 1) - starts(id - first)) * (sizeof(Scalar) + sizeof(Distance));
  });
  fill(blocks, first, rows, [&](int row, std::byte* next) {
    const GlobalOrdinal diagonal = ids[row];
    next = storeUnaligned(next, std::uint8_t{sizeof(Distance)});
    for (auto entry = starts(row), end = starts(row + 1); entry < end; ++entry) {
      next = storeUnaligned(next, local.values(entry));
      next = storeUnaligned(
          next, static_cast<Distance>(globalColumn[local.graph.entries(entry)] - diagonal));
    }
    return next;
  });
  return blocks;
}

template <class Distance>
void unpackRow(ByteSpan block, GlobalOrdinal diagonal, GlobalRows& rows) {
  for (std::size_t at = 1; at < block.size; at += sizeof(Scalar) + sizeof(Distance)) {
    rows.add(diagonal + loadUnaligned<Distance>(block.data + at + sizeof(Scalar)),
             loadUnaligned<Scalar>(block.data + at));
  }
  rows.endRow();
}

template <class Row, class Count>
Blocks packRowInfoAs(const Map& map, const CrsMatrix* matrix, BlockId first) {
  const auto starts =
      (matrix != nullptr ? hostArraysOf(*matrix) : CrsMatrix::local_matrix_host_type())
          .graph.row_map;
  const GlobalIds ids(map);
  Blocks blocks({first, static_cast<BlockId>(ids.size())}, sizeof(Row) + sizeof(Count));
  fill(blocks, first, ids.size(), [&](int row, std::byte* next) {
    next = storeUnaligned(next, static_cast<Row>(ids[row]));
    next = storeUnaligned(
        next, static_cast<Count>(matrix != nullptr ? starts(row + 1) - starts(row) : 1));
    return next;
  });
  return blocks;
}

template <class Row, class Count>
RowInfo loadRowInfo(const std::byte* block) {
  return {static_cast<GlobalOrdinal>(loadUnaligned<Row>(block)),
          loadUnaligned<Count>(block + sizeof(Row))};
}

}  // namespace

Blocks packRowInfo(const Map& map, const CrsMatrix* matrix, BlockId first) {
  return packRowInfoAs<std::int64_t, std::int32_t>(map, matrix, first);
}

Blocks packRowInfoTightly(const Map& map, const CrsMatrix* matrix, BlockId first) {
  const bool fits = map.getMinGlobalIndex() >= 0 &&
                    static_cast<std::uint64_t>(map.getMaxGlobalIndex()) <= UINT32_MAX &&
                    (matrix == nullptr || longestRow(*matrix) <= UINT16_MAX);
  return fits ? packRowInfoAs<std::uint32_t, std::uint16_t>(map, matrix, first)
              : packRowInfo(map, matrix, first);
}

Blocks packRowInfo(const std::vector<RowInfo>& rows, BlockId first) {
  Blocks blocks({first, rows.size()}, sizeof(std::int64_t) + sizeof(std::int32_t));
  std::byte* next = blocks.data(first);
  for (const RowInfo& info : rows)
    next = storeUnaligned<std::int32_t>(storeUnaligned<std::int64_t>(next, info.row), info.entries);
  return blocks;
}

std::vector<RowInfo> unpackRowInfo(const std::vector<Blocks>& blocks) {
  std::vector<RowInfo> rows;
  forEachBlock(blocks, [&](ByteSpan block) {
    rows.push_back(block.size < sizeof(std::int64_t)
                       ? loadRowInfo<std::uint32_t, std::uint16_t>(block.data)
                       : loadRowInfo<std::int64_t, std::int32_t>(block.data));
  });
  return rows;
}

std::vector<GlobalOrdinal> globalRowsOf(const std::vector<RowInfo>& rows) {
  std::vector<GlobalOrdinal> ids(rows.size());
  std::transform(rows.begin(), rows.end(), ids.begin(), [](RowInfo info) { return info.row; });
  return ids;
}

Blocks packMatrix(const CrsMatrix& matrix, BlockId first) {
  return distancesAreShort(*matrix.getRowMap(), *matrix.getColMap())
             ? packRows<std::int32_t>(matrix, first)
             : packRows<std::int64_t>(matrix, first);
}

void unpackMatrix(const std::vector<Blocks>& blocks, const std::vector<GlobalOrdinal>& ids,
                  GlobalRows& rows) {
  std::size_t bytes = 0;
  for (const Blocks& some : blocks) bytes += BlocksView(some).encoding().size;
  const std::size_t most = rows.columns.size() + bytes / (sizeof(Scalar) + sizeof(std::int32_t));
  rows.columns.reserve(most);
  rows.values.reserve(most);
  auto id = ids.begin();
  forEachBlock(blocks, [&](ByteSpan block) {
    if (loadUnaligned<std::uint8_t>(block.data) == sizeof(std::int32_t)) {
      unpackRow<std::int32_t>(block, *id++, rows);
    } else {
      unpackRow<std::int64_t>(block, *id++, rows);
    }
  });
}

Blocks packGraph(const CrsGraph& graph, BlockId first) {
  const auto local = hostArraysOf(graph);
  const Map& rowMap = *graph.getRowMap();
  const GlobalIds ids(rowMap);
  const std::vector<GlobalOrdinal> globalColumn = globalRowsOf(*graph.getColMap());
  const bool narrow = distancesAreShort(rowMap, *graph.getColMap());
  const std::uint8_t width = narrow ? sizeof(std::int32_t) : sizeof(std::int64_t);
  Blocks blocks({first, static_cast<BlockId>(localRows(rowMap))}, [&](BlockId id) {
    return 1 + (local.row_map(id - first + 1) - local.row_map(id - first)) * width;
  });
  fill(blocks, first, localRows(rowMap), [&](int row, std::byte* next) {
    const GlobalOrdinal diagonal = ids[row];
    next = storeUnaligned(next, width);
    for (auto entry = local.row_map(row); entry < local.row_map(row + 1); ++entry) {
      const std::int64_t distance = globalColumn[local.entries(entry)] - diagonal;
      next = narrow ? storeUnaligned(next, static_cast<std::int32_t>(distance))
                    : storeUnaligned(next, distance);
    }
    return next;
  });
  return blocks;
}

GlobalRows unpackGraph(const std::vector<Blocks>& blocks, const std::vector<GlobalOrdinal>& ids) {
  GlobalRows rows;
  auto id = ids.begin();
  forEachBlock(blocks, [&](ByteSpan block) {
    const auto width = loadUnaligned<std::uint8_t>(block.data);
    for (std::size_t at = 1; at < block.size; at += width) {
      rows.columns.push_back(*id + (width == sizeof(std::int32_t)
                                        ? loadUnaligned<std::int32_t>(block.data + at)
                                        : loadUnaligned<std::int64_t>(block.data + at)));
    }
    rows.endRow();
    ++id;
  });
  return rows;
}

Blocks packVectors(const Columns& vectors, int rows, BlockId first) {
  Blocks blocks({first, static_cast<BlockId>(rows)}, widthOf(vectors) * sizeof(Scalar));
  fill(blocks, first, rows, [&](int row, std::byte* next) {
    for (int c = 0; c < widthOf(vectors); ++c) next = storeUnaligned(next, vectors(row, c));
    return next;
  });
  return blocks;
}

LentBlocks lendVectors(const Columns& vectors, int rows, BlockId first) {
  if (widthOf(vectors) > 1) return LentBlocks(packVectors(vectors, rows, first));
  return LentBlocks::ofOneSize({first, static_cast<BlockId>(rows)},
                               widthOf(vectors) * sizeof(Scalar), onHost(vectors).data());
}

void unpackVectors(const std::vector<Blocks>& blocks, const Columns& vectors, int firstRow) {
  int row = firstRow;
  forEachBlock(blocks, [&](ByteSpan block) {
    for (int c = 0; c < widthOf(vectors); ++c) {
      vectors(row, c) = loadUnaligned<Scalar>(block.data + c * sizeof(Scalar));
    }
    ++row;
  });
}

}  // namespace ESR::ESR_INSTANCE
