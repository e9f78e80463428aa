// Each fast path against Tpetra's own product.
#include <numeric>
#include <random>
#include <set>

#include "comm/Collectives.hpp"
#include "comm/Hash.hpp"
#include "linalg/Digest.hpp"
#include "linalg/MatrixProduct.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"
#include "support/Systems.hpp"

namespace ESR::Test {
namespace {

void expectSameAsTpetra(const Teuchos::RCP<const CrsMatrix>& matrix, const CrsMatrix& original,
                        const std::string& formatBegins = "") {
  constexpr int width = 2;
  const auto map = matrix->getRowMap();
  const auto x = vectorsOf(map, width, exactSolution);
  MultiVector expected(map, width);
  original.apply(*x, expected);
  PerColumn expectedDots(width);
  expected.dot(*x, Teuchos::ArrayView<double>(expectedDots));

  MatrixProduct product(matrix, duplicateWorld());
  product.allowPrivateCopy(Kernels::Symmetry::Unknown);
  const OwnedColumns p(product.inputRows(), width);
  const OwnedColumns q(product.rows(), width);
  copyIn(*x, *p);
  for (const int expectedProducts : {5, 500}) {  // before and after the switch to a private format
    product.expect(expectedProducts);
    EXPECT_TRUE(expectedProducts > 5 || product.formatName() == "rows in place");
    PerColumn dots = product.multiplyAndDot(*p, *q);
    sumOverRanks(MPI_COMM_WORLD, dots);
    MultiVector difference(asTpetra(map, *q), Teuchos::Copy);
    difference.update(-1, expected, 1);
    EXPECT_LT(largestError(difference, [](GlobalOrdinal, int) { return 0.0; }), 1e-14);
    EXPECT_THAT(dots, testing::Pointwise(testing::DoubleNear(1e-10), expectedDots));
  }
  EXPECT_THAT(product.formatName(), testing::StartsWith(formatBegins));
}

Row lopsided(const Grid& grid, GlobalOrdinal id) {
  Row row = grid.row(id);
  if (id == grid.points() - 2) row.begin()->second += 0.5;
  if (id % 97 == 0) row[static_cast<GlobalOrdinal>(scramble(id) % grid.points())] += 0.25;
  return row;
}

TEST(Product, MatchesTpetraOnEveryDistribution) {
  const Grid grid{70};
  const auto withoutSomeColumns = [&](GlobalOrdinal id) {
    Row row = grid.row(id);
    row.erase(3);
    return id == 9 ? Row() : row;
  };
  for (const auto distribution :
       {Distribution::Contiguous, Distribution::Scattered, Distribution::FirstRankEmpty}) {
    const auto map = grid.map(worldComm(), distribution);
    for (const auto& matrix :
         {grid.matrix(map), matrixOf(map, withoutSomeColumns),
          matrixOf(map, [&](GlobalOrdinal id) { return lopsided(grid, id); })}) {
      expectSameAsTpetra(matrix, *matrix);
    }
  }
}

// A chain whose points are coupled with the 6 on either side, shuffled within each stripe.
TEST(Product, AScatteredNumberingIsReordered) {
  constexpr GlobalOrdinal each = 21 * Kernels::productChunkLength;
  const GlobalOrdinal points = each * worldComm()->getSize() * HostSpace().concurrency();
  std::vector<GlobalOrdinal> idOf(points);
  std::iota(idOf.begin(), idOf.end(), 0);
  std::mt19937 random(1);
  for (auto first = idOf.begin(); first != idOf.end(); first += each)
    std::shuffle(first, first + each, random);
  std::vector<GlobalOrdinal> pointOf(points);
  for (GlobalOrdinal point = 0; point < points; ++point) pointOf[idOf[point]] = point;
  const auto rowOf = [&](GlobalOrdinal id) {
    Row row;
    for (GlobalOrdinal other = pointOf[id] - 6; other <= pointOf[id] + 6; ++other) {
      if (other >= 0 && other < points) row[idOf[other]] = unitNoise(id + idOf[other]) / 1000;
    }
    return row;
  };
  const auto matrix = matrixOf(Teuchos::rcp(new const Map(points, 0, worldComm())), rowOf);
  expectSameAsTpetra(matrix, *matrix, hasDeviceMemory ? "slices" : "reordered");
}

TEST(Assembly, ARankThatGainsNoRowKeepsItsGraphAndItsDigest) {
  const Grid grid{30};
  const auto before = grid.matrix(grid.map(worldComm(), Distribution::Contiguous));
  const auto map = makeMap(globalRowsOf(*before->getRowMap()), 0, worldComm());
  const auto after = assemble(map, {}, before.get());
  const bool shared = after->getLocalMatrixHost().graph.entries.data() ==
                      before->getLocalMatrixHost().graph.entries.data();
  EXPECT_EQ(shared, !hasDeviceMemory);
  EXPECT_EQ(digestOf(*after), digestOf(*before));
  expectSameAsTpetra(after, *before);
}

// Enough rows for several threads, each backwards, and some with every entry in two halves.
TEST(Assembly, RowsAreSortedAndRepeatedEntriesSummed) {
  const Grid grid{160};
  const auto map = grid.map(worldComm(), Distribution::Scattered);
  for (const bool repeats : {false, true}) {
    GlobalRows rows;
    for (const GlobalOrdinal id : globalRowsOf(*map)) {
      const Row row = grid.row(id);
      const int parts = repeats && id % 7 == 0 ? 2 : 1;
      for (int part = 0; part < parts; ++part) {
        for (auto entry = row.rbegin(); entry != row.rend(); ++entry)
          rows.add(entry->first, entry->second / parts);
      }
      rows.endRow();
    }
    const auto matrix = assemble(map, rows);
    const auto expected = grid.matrix(map);
    EXPECT_EQ(matrix->getLocalMatrixHost().nnz(), expected->getLocalMatrixHost().nnz());
    expectSameAsTpetra(matrix, *expected);
  }
}

TEST(Digest, ItSeesAnyEntryAndTheirOrder) {
  constexpr int rows = 100000;
  const OwnedColumns vector(rows, 1);
  forEachRowOf(rows, [&](int row) { vector(row, 0) = row; });
  std::set<std::uint64_t> digests{digestOf(*vector), digestOf(*vector)};
  for (const int row : {0, 32767, 32768, rows - 1}) {
    vector(row, 0) = -1;
    digests.insert(digestOf(*vector));
  }
  std::swap_ranges(&vector(0, 0), &vector(32768, 0), &vector(32768, 0));
  digests.insert(digestOf(*vector));
  EXPECT_EQ(digests.size(), 6U);
}

TEST(RowBlocks, AMatrixComesBackWithNearAndFarColumns) {
  constexpr auto far = static_cast<GlobalOrdinal>(1LL << (sizeof(GlobalOrdinal) > 4 ? 33 : 23));
  for (const GlobalOrdinal stride : {GlobalOrdinal{1}, far}) {
    const Grid grid{9, 1, stride};
    // Tpetra's directory cannot spread so wide a span over several ranks.
    if (stride > 1 && worldSize() > 1) continue;
    const auto map = grid.map(worldComm(), Distribution::Scattered);
    const auto matrix = grid.matrix(map);
    GlobalRows rows;
    unpackMatrix({packMatrix(*matrix, 40)}, globalRowsOf(*map), rows);
    expectSameAsTpetra(assemble(map, rows), *matrix);
  }
}

}  // namespace
}  // namespace ESR::Test
