// In a graph's block, a row is its columns as distances from the diagonal. A byte from 1 to 6 says
// that they are those of the row so many before. After a 0 come their width in bytes (8 bits),
// their number (32 bits) and they themselves.
#include "linalg/RowGroups.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "comm/Wire.hpp"
#include "linalg/GlobalIds.hpp"
#include "linalg/HostArrays.hpp"
#include "linalg/RowBlocks.hpp"
#include "storage/BlocksView.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

constexpr int rowsInGroup = 120;
constexpr int longestLag = 6;  // the unknowns at a node
constexpr std::size_t bytesBeforeDistances = 2 + sizeof(std::uint32_t);

// Calls body(Distance{}) for the signed type of that many bytes.
template <class Body>
void withDistanceOfWidth(std::size_t width, const Body& body) {
  if (width == sizeof(std::int16_t)) return body(std::int16_t{});
  width == sizeof(std::int32_t) ? body(std::int32_t{}) : body(std::int64_t{});
}

class GraphPacker {
 public:
  explicit GraphPacker(const CrsMatrix& matrix)
      : local_(hostArraysOf(matrix)), rows_(*matrix.getRowMap()), columns_(*matrix.getColMap()) {}

  LentBlocks pack(BlockId first) {
    std::vector<std::uint64_t> ends;
    for (int group = 0; group < rows_.size();
         group += std::min(rowsInGroup, rows_.size() - group)) {
      for (int earlier = 0; earlier < std::min(rowsInGroup, rows_.size() - group); ++earlier)
        addRow(group + earlier, earlier);
      ends.push_back(size_);
    }
    bytes_.resize(size_);
    return LentBlocks::owning(first, ends, std::move(bytes_));
  }

 private:
  const int* columnsOf(int row) const {
    return local_.graph.entries.data() + local_.graph.row_map(row);
  }
  std::size_t lengthOf(int row) const { return columnsOf(row + 1) - columnsOf(row); }

  bool repeats(int row, int earlier) const {
    const std::size_t length = lengthOf(row);
    if (length != lengthOf(earlier)) return false;
    const GlobalOrdinal shift = rows_[row] - rows_[earlier];
    return std::equal(columnsOf(row), columnsOf(row) + length, columnsOf(earlier),
                      [&](int a, int b) { return columns_[a] - columns_[b] == shift; });
  }

  void addRow(int row, int earlierInGroup) {
    if (earlierInGroup == 0) unrepeated_ = 0;
    // A mesh without structure is not worth the search.
    const int most = unrepeated_ > 3 * longestLag ? 0 : std::min(longestLag, earlierInGroup);
    if (lag_ > most || !repeats(row, row - lag_)) {
      int lag = 1;
      while (lag <= most && !repeats(row, row - lag)) ++lag;
      if (lag > most) {
        ++unrepeated_;
        return addDistances(row);
      }
      lag_ = lag;
    }
    unrepeated_ = 0;
    *extend(1, row) = static_cast<std::byte>(lag_);
  }

  void addDistances(int row) {
    const int* const columns = columnsOf(row);
    const std::size_t length = lengthOf(row);
    const std::int64_t diagonal = rows_[row];
    std::int64_t reach = 0;
    for (std::size_t i = 0; i < length; ++i)
      reach = std::max<std::int64_t>(reach, std::abs(columns_[columns[i]] - diagonal));
    const std::uint8_t width = reach <= std::numeric_limits<std::int16_t>::max()   ? 2
                               : reach <= std::numeric_limits<std::int32_t>::max() ? 4
                                                                                   : 8;
    std::byte* next = extend(bytesBeforeDistances + length * width, row);
    next = storeUnaligned(storeUnaligned(next, std::uint8_t{0}), width);
    next = storeUnaligned(next, static_cast<std::uint32_t>(length));
    withDistanceOfWidth(width, [&, ids = columns_](auto type) {
      for (std::size_t i = 0; i < length; ++i)
        next = storeUnaligned(next, static_cast<decltype(type)>(ids[columns[i]] - diagonal));
    });
  }

  // Grows to what all rows would need if they were like those up to this one, or can need at most.
  std::byte* extend(std::size_t count, int row) {
    if (size_ + count > bytes_.size()) {
      const double rowsForEach = row < 8 * rowsInGroup ? 1 : 1.0 * rows_.size() / row;
      const double likely = std::max(2.0, 1.1 * rowsForEach) * static_cast<double>(size_ + count);
      const std::size_t most =
          bytesBeforeDistances * rows_.size() + sizeof(std::int64_t) * local_.nnz();
      Bytes larger(static_cast<std::size_t>(std::min(likely, static_cast<double>(most))));
      std::copy_n(bytes_.data(), size_, larger.data());
      bytes_ = std::move(larger);
    }
    return bytes_.data() + std::exchange(size_, size_ + count);
  }

  CrsMatrix::local_matrix_host_type local_;
  GlobalIds rows_;
  GlobalIds columns_;
  Bytes bytes_;
  std::size_t size_ = 0;
  int unrepeated_ = 0;  // rows in a run
  int lag_ = 1;         // the last that fitted
};

struct PackedRow {
  const std::byte* distances;
  std::size_t width;
  std::size_t length;
  std::size_t firstEntry;  // in the group
};

void findRows(ByteSpan block, std::vector<PackedRow>& rows) {
  rows.clear();
  std::size_t entries = 0;
  for (const std::byte* next = block.data; next < block.data + block.size;) {
    const auto lag = loadUnaligned<std::uint8_t>(next);
    PackedRow row =
        lag > 0 ? rows[rows.size() - lag]
                : PackedRow{next + bytesBeforeDistances, loadUnaligned<std::uint8_t>(next + 1),
                            loadUnaligned<std::uint32_t>(next + 2), 0};
    next = lag > 0 ? next + 1 : row.distances + row.length * row.width;
    row.firstEntry = std::exchange(entries, entries + row.length);
    rows.push_back(row);
  }
}

void appendColumns(const PackedRow& row, GlobalOrdinal diagonal, GlobalRows& rows) {
  const std::size_t start = rows.columns.size();
  rows.columns.resize(start + row.length);
  withDistanceOfWidth(row.width, [&](auto type) {
    for (std::size_t i = 0; i < row.length; ++i) {
      rows.columns[start + i] =
          diagonal + loadUnaligned<decltype(type)>(row.distances + i * sizeof(type));
    }
  });
  rows.endRow();
}

void appendValues(const PackedRow& first, const PackedRow& last, ByteSpan values,
                  GlobalRows& rows) {
  const std::size_t start = rows.values.size();
  const std::size_t count = last.firstEntry + last.length - first.firstEntry;
  rows.values.resize(start + count);
  std::copy_n(values.data + first.firstEntry * sizeof(Scalar), count * sizeof(Scalar),
              reinterpret_cast<std::byte*>(rows.values.data() + start));
}

std::vector<ByteSpan> spansOf(const std::vector<Blocks>& blocks) {
  std::vector<ByteSpan> spans;
  forEachBlock(blocks, [&](ByteSpan block) { spans.push_back(block); });
  return spans;
}

}  // namespace

BlockId countRowGroups(BlockId rowsOfRank) {
  return (rowsOfRank + rowsInGroup - 1) / rowsInGroup;
}

LentBlocks packGraphInGroups(const CrsMatrix& matrix, BlockId first) {
  return GraphPacker(matrix).pack(first);
}

LentBlocks lendValuesInGroups(const CrsMatrix& matrix, BlockId first) {
  const auto local = hostArraysOf(matrix);
  const BlockId rows = localRows(*matrix.getRowMap());
  std::vector<std::uint64_t> ends;
  const std::size_t start = rows > 0 ? local.graph.row_map(0) : 0;
  for (BlockId group = 1; group <= countRowGroups(rows); ++group) {
    const std::size_t end = local.graph.row_map(std::min(group * rowsInGroup, rows));
    ends.push_back((end - start) * sizeof(Scalar));
  }
  LentBlocks blocks = LentBlocks::endingAt(first, ends, local.values.data() + start);
  if (!hasDeviceMemory || local.values.use_count() == 0) return blocks;
  // They are a copy, which ends here.
  return LentBlocks(BlocksView::adopt(std::move(blocks).joined()));
}

RowsInGroups::RowsInGroups(const std::vector<BlockId>& starts,
                           const std::vector<BlockRange>& positions) {
  std::vector<BlockId> firstGroup{0};
  for (std::size_t rank = 0; rank + 1 < starts.size(); ++rank)
    firstGroup.push_back(firstGroup.back() + countRowGroups(starts[rank + 1] - starts[rank]));
  std::size_t blocks = 0;
  for (const BlockRange& range : positions) {
    for (BlockId position = range.first; position < range.end();) {
      const auto rank =
          std::upper_bound(starts.begin(), starts.end(), position) - starts.begin() - 1;
      const BlockId row = position - starts[rank];
      const BlockId group = firstGroup[rank] + row / rowsInGroup;
      if (groups_.empty() || (group + 1 != groups_.back().end() && group != groups_.back().end()))
        groups_.push_back({group, 0});
      if (group == groups_.back().end()) {
        ++groups_.back().count;
        ++blocks;
      }
      const BlockId first = row % rowsInGroup;
      const BlockId count =
          std::min(rowsInGroup - first, std::min(range.end(), starts.at(rank + 1)) - position);
      slices_.push_back({blocks - 1, static_cast<int>(first), static_cast<int>(first + count)});
      position += count;
    }
  }
}

GlobalRows RowsInGroups::unpack(const std::vector<Blocks>& graph, const std::vector<Blocks>& values,
                                const std::vector<GlobalOrdinal>& ids) const {
  const std::vector<ByteSpan> graphOf = spansOf(graph);
  const std::vector<ByteSpan> valuesOf = spansOf(values);
  std::size_t most = 0;
  for (const ByteSpan block : valuesOf) most += block.size / sizeof(Scalar);
  GlobalRows rows;
  rows.starts.reserve(ids.size() + 1);
  rows.columns.reserve(most);
  rows.values.reserve(most);
  std::vector<PackedRow> packed;
  auto id = ids.begin();
  for (auto slice = slices_.begin(); slice != slices_.end(); ++slice) {
    if (slice == slices_.begin() || slice->block != (slice - 1)->block)
      findRows(graphOf.at(slice->block), packed);
    for (int row = slice->firstRow; row < slice->endRow; ++row)
      appendColumns(packed.at(row), *id++, rows);
    if (!values.empty()) {
      appendValues(packed[slice->firstRow], packed[slice->endRow - 1], valuesOf.at(slice->block),
                   rows);
    }
  }
  return rows;
}

}  // namespace ESR::ESR_INSTANCE
