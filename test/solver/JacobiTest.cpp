#include "Fixture.hpp"
#include "solver/Ifpack2.hpp"

namespace ESR::Test {
namespace {

TEST(Jacobi, HasIfpack2sFactorsToTheBit) {
  const Grid grid;
  for (const auto distribution :
       {Distribution::Contiguous, Distribution::Scattered, Distribution::FirstRankEmpty}) {
    const auto map = grid.map(worldComm(), distribution);
    const auto matrix = grid.matrix(map);
    const auto ours = Preconditioner::jacobi(*matrix, MPI_COMM_WORLD);
    const auto theirs = Preconditioner::of(
        buildIfpack2(PreconditionerSpec::jacobi(), matrix, MPI_COMM_WORLD), map, MPI_COMM_WORLD);
    ASSERT_TRUE(ours);
    EXPECT_TRUE(haveSameRows(asTpetra(map, **ours->diagonal), **theirs.diagonal));
  }
}

TEST(Jacobi, AnOddDiagonalOnOneRankLeavesItToIfpack2OnAll) {
  const Grid grid;
  const auto map = grid.map(worldComm(), Distribution::Contiguous);
  for (const double odd : {0.0, 1e-320, std::nan(""), HUGE_VAL}) {
    const auto matrix = matrixOf(map, [&](GlobalOrdinal id) {
      Row row = grid.row(id);
      if (id == 5) row[id] = odd;
      return row;
    });
    EXPECT_FALSE(Preconditioner::jacobi(*matrix, MPI_COMM_WORLD)) << odd;
  }
}

}  // namespace
}  // namespace ESR::Test
