#include <random>

#include "comm/Bulk.hpp"
#include "comm/Hash.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/RowGroups.hpp"
#include "linalg/Views.hpp"
#include "storage/BlocksView.hpp"
#include "support/Systems.hpp"

namespace ESR::Test {
namespace {

// Every `unknowns` rows have the same columns, but for a few odd and empty rows.
struct Pattern {
  int unknowns;
  GlobalOrdinal stride;  // of the global rows
  bool drawn;

  Row row(GlobalOrdinal id, int rows) const {
    const int index = static_cast<int>(id / stride);
    Row entries;
    for (int k = 0; k < 4 * unknowns && index % 53 != 7; ++k) {
      const int column = drawn || index % 31 == 3
                             ? static_cast<int>(scramble(index * 99 + k) % rows)
                             : index / unknowns * unknowns + k - unknowns;
      if (column >= 0 && column < rows) entries[column * stride] = unitNoise(index * 99 + k);
    }
    return entries;
  }

  Teuchos::RCP<const CrsMatrix> matrix(int rows) const {
    std::vector<GlobalOrdinal> ids(rows);
    for (int index = 0; index < rows; ++index) ids[index] = index * stride;
    if (drawn) std::reverse(ids.begin(), ids.end());
    return matrixOf(makeMap(ids, 0, asTeuchos(borrowComm(MPI_COMM_SELF))),
                    [&](GlobalOrdinal id) { return row(id, rows); });
  }
};

// As a Store would give them.
std::vector<Blocks> load(const std::vector<Bytes>& shards, const std::vector<BlockRange>& ranges) {
  std::vector<Blocks> blocks;
  for (const BlockRange& range : ranges) {
    for (const Bytes& shard : shards) {
      const BlocksView all(shard.data());
      EXPECT_EQ(all.encoding().size, shard.size());
      const BlockRange part = overlap(all.range(), range);
      if (part.count > 0) blocks.push_back(all.copy(part));
    }
  }
  return blocks;
}

TEST(PlainRowGroups, AnyRowsOfSeveralRanksComeBackToTheBit) {
  constexpr auto far = static_cast<GlobalOrdinal>(1LL << (sizeof(GlobalOrdinal) > 4 ? 30 : 18));
  std::mt19937 random(3);
  for (const Pattern& pattern : {Pattern{1, 1, false},
                                 {3, 1, false},
                                 {6, 9000, false},
                                 {7, 1, false},
                                 {2, far, false},
                                 {1, 70, true},
                                 {2, far, true}}) {
    std::vector<BlockId> starts{0};
    std::vector<Bytes> graphs;
    std::vector<Bytes> values;
    std::vector<std::pair<GlobalOrdinal, Row>> expected;
    BlockId groups = 0;
    for (const int rows : {240, 0, 1, 1301, 119}) {
      const auto matrix = pattern.matrix(rows);
      graphs.push_back(packGraphInGroups(*matrix, groups).joined());
      values.push_back(lendValuesInGroups(*matrix, groups).joined());
      groups += countRowGroups(rows);
      starts.push_back(starts.back() + rows);
      for (const GlobalOrdinal id : globalRowsOf(*matrix->getRowMap()))
        expected.emplace_back(id, pattern.row(id, rows));
    }

    std::vector<BlockRange> positions{{0, starts.back()}};
    std::vector<GlobalOrdinal> ids;
    std::vector<Row> wanted;
    for (int draw = 0; draw < 40; ++draw) {
      const BlockId first =
          (draw % 2 == 0 ? random() : positions.back().end() + random() % 3) % starts.back();
      positions.push_back({first, std::min<BlockId>(random() % 150, starts.back() - first)});
    }
    for (const BlockRange& range : positions) {
      for (BlockId position = range.first; position < range.end(); ++position) {
        ids.push_back(expected[position].first);
        wanted.push_back(expected[position].second);
      }
    }
    const RowsInGroups some(starts, positions);
    const GlobalRows rows =
        some.unpack(load(graphs, some.groups()), load(values, some.groups()), ids);
    EXPECT_EQ(some.unpack(load(graphs, some.groups()), {}, ids).columns, rows.columns);
    ASSERT_EQ(rows.starts.size(), wanted.size() + 1);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      Row row;
      for (std::size_t entry = rows.starts[i]; entry < rows.starts[i + 1]; ++entry)
        row[rows.columns[entry]] += rows.values[entry];
      ASSERT_EQ(row, wanted[i]) << pattern.unknowns << " unknowns, row " << ids[i];
    }
  }
}

TEST(PlainRowGroups, ARegularGraphTakesLessThanAByteAnEntry) {
  for (const int unknowns : {1, 3, 6}) {
    const auto matrix = Pattern{unknowns, 1, false}.matrix(1200);
    EXPECT_LT(packGraphInGroups(*matrix, 0).size(), matrix->getLocalMatrixHost().nnz()) << unknowns;
  }
}

TEST(PlainRowGroups, ADenseRowIsNotTakenForTheRule) {
  constexpr int rows = 200000;
  const auto map = Teuchos::rcp(new const Map(rows, 0, asTeuchos(borrowComm(MPI_COMM_SELF))));
  const auto matrix = matrixOf(map, [&](GlobalOrdinal id) {
    Row row{{id, 1}};
    for (int column = 0; id == 1000 && column < rows; ++column) row[column] = 1;
    return row;
  });
  const std::size_t before = bulkBytesResident();
  const LentBlocks graph = packGraphInGroups(*matrix, 0);
  EXPECT_LT(bulkBytesResident() - before, std::size_t{50} * rows);
}

TEST(PlainRowGroups, TheRowIndexIsTightOnlyWhereItsNumbersFit) {
  std::vector<GlobalOrdinal> highest{7, std::numeric_limits<std::int32_t>::max() - 1};
  if (sizeof(GlobalOrdinal) > 4) highest.push_back(static_cast<GlobalOrdinal>(1LL << 32U));
  for (const GlobalOrdinal id : highest) {
    const auto map = makeMap({id, 3}, 0, asTeuchos(borrowComm(MPI_COMM_SELF)));
    EXPECT_EQ(globalRowsOf(unpackRowInfo({packRowInfoTightly(*map, nullptr, 5)})),
              globalRowsOf(*map));
  }
  constexpr int dense = 1 << 16;
  const auto map = Teuchos::rcp(new const Map(dense, 0, asTeuchos(borrowComm(MPI_COMM_SELF))));
  const auto matrix = matrixOf(map, [&](GlobalOrdinal id) {
    Row row;
    for (int column = 0; id == 1 && column < dense; ++column) row[column] = 1;
    return row;
  });
  EXPECT_EQ(unpackRowInfo({packRowInfoTightly(*map, matrix.get(), 0)}).at(1).entries, dense);
}

}  // namespace
}  // namespace ESR::Test
