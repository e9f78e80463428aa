#include "comm/Collectives.hpp"
#include "solver/MueLu.hpp"
#include "support/Systems.hpp"

namespace ESR::Test {
namespace {

TEST(MueLuLevels, ARepartitionedOneHasNoCommunicatorOnTheRanksThatItLeft) {
  if (!hasMueLu() || worldSize() == 1) GTEST_SKIP();
  const Grid grid;
  const auto map = grid.map(worldComm(), Distribution::Contiguous);
  const auto places = vectorsOf(map, 2, [&](GlobalOrdinal row, int axis) {
    return static_cast<double>(axis == 0 ? row % grid.side : row / grid.side);
  });
  Teuchos::ParameterList list;
  list.set("coarse: max size", 30).set("repartition: enable", true);
  list.set("repartition: start level", 1).set("repartition: min rows per proc", 1000);
  const auto comms = communicatorsOfLevels(*buildMueLu(list, {places, {}}, grid.matrix(map)));
  ASSERT_FALSE(comms.empty());
  EXPECT_EQ(comms.front()->getSize(), worldSize());
  EXPECT_EQ(sumOverRanks(MPI_COMM_WORLD, comms.back()->getSize() == 1 ? 1 : 0), 1);
}

}  // namespace
}  // namespace ESR::Test
