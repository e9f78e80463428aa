// Each fast path against Tpetra's own product.
#include "comm/Collectives.hpp"
#include "comm/Hash.hpp"
#include "linalg/Digest.hpp"
#include "linalg/MatrixProduct.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"
#include "support/Systems.hpp"

namespace ESR::Test {
namespace {

void expectSameAsTpetra(const Teuchos::RCP<const CrsMatrix>& matrix, const CrsMatrix& original) {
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
  for (const int expectedProducts : {5, 100}) {  // before and after the switch to a private format
    product.expect(expectedProducts);
    EXPECT_TRUE(expectedProducts > 5 || product.formatName() == "rows in place");
    PerColumn dots = product.multiplyAndDot(*p, *q);
    sumOverRanks(MPI_COMM_WORLD, dots);
    MultiVector difference = asTpetra(map, *q);
    difference.update(-1, expected, 1);
    EXPECT_LT(largestError(difference, [](GlobalOrdinal, int) { return 0.0; }), 1e-14);
    EXPECT_THAT(dots, testing::Pointwise(testing::DoubleNear(1e-10), expectedDots));
  }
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

TEST(Assembly, ARankThatGainsNoRowKeepsItsGraphAndItsDigest) {
  const Grid grid{30};
  const auto before = grid.matrix(grid.map(worldComm(), Distribution::Contiguous));
  const auto map = makeMap(globalRowsOf(*before->getRowMap()), 0, worldComm());
  const auto after = assemble(map, {}, before.get());
  EXPECT_EQ(after->getLocalMatrixHost().graph.entries.data(),
            before->getLocalMatrixHost().graph.entries.data());
  EXPECT_EQ(digestOf(*after), digestOf(*before));
  expectSameAsTpetra(after, *before);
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
