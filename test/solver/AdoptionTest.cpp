#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "solver/Adoption.hpp"

namespace ESR::Test {
namespace {

// Also checks that the grants tile the lost rows in whole groups.
std::vector<long long> loadsAfter(const std::vector<Survivor>& survivors,
                                  const std::vector<LostPart>& lost, int rowBlockSize) {
  const Adoption adoption = planAdoption(survivors, lost, rowBlockSize);
  std::vector<long long> loads;
  loads.reserve(survivors.size());
  for (const Survivor& survivor : survivors) loads.push_back(survivor.entries);
  auto grant = adoption.begin();
  for (const LostPart& part : lost) {
    for (BlockId row = 0; row < part.entriesInRow.size(); ++grant) {
      if (grant == adoption.end() || grant->positions.first != part.firstPosition + row) {
        ADD_FAILURE() << "row " << row << " is not adopted";
        return loads;
      }
      EXPECT_EQ(grant->positions.count % rowBlockSize, 0U);
      for (BlockId i = 0; i < grant->positions.count; ++i) {
        loads[grant->adopter] += part.entriesInRow.at(row++);
      }
    }
  }
  EXPECT_EQ(grant, adoption.end());
  return loads;
}

TEST(PlainAdoption, AMillionRanksAdoptTheRowsOfEight) {
  const std::vector<Survivor> survivors(1000000, {7000});
  std::vector<LostPart> lost(8);
  for (int i = 0; i < 8; ++i)
    lost[i] = {BlockId{1000} * i, std::vector(1000, 7), {{500000 + i, 10, 0}}};
  const std::vector<long long> loads = loadsAfter(survivors, lost, 1);
  EXPECT_LE(*std::max_element(loads.begin(), loads.end()), 7700);
  EXPECT_GT(loads[500007], 7000);
  EXPECT_LT(loads.size() - std::count(loads.begin(), loads.end(), 7000), 100U);
}

void expectBalanced(const std::vector<Survivor>& survivors, const std::vector<LostPart>& lost,
                    int rowBlockSize) {
  const std::vector<long long> loads = loadsAfter(survivors, lost, rowBlockSize);
  const double mean =
      std::accumulate(loads.begin(), loads.end(), 0.0) / static_cast<double>(loads.size());
  for (std::size_t rank = 0; rank < loads.size(); ++rank) {
    ASSERT_LE(loads[rank], std::max(1.1 * mean, static_cast<double>(survivors[rank].entries)));
  }
}

TEST(PlainAdoption, NobodyEndsAboveATenthOverTheMeanOrItsOwnShare) {
  std::mt19937 random(5);
  const auto upTo = [&](int most) { return static_cast<int>(random() % (most + 1)); };
  for (int trial = 0; trial < 1000; ++trial) {
    const int rowBlockSize = 1 + upTo(2);
    std::vector<Survivor> survivors(1 + upTo(20));
    for (Survivor& survivor : survivors) survivor.entries = 2000 + upTo(8000);
    survivors.push_back({});  // a rank without rows
    std::vector<LostPart> lost(1 + upTo(3));
    for (std::size_t i = 0; i < lost.size(); ++i) {
      lost[i].firstPosition = 10000 * i;
      lost[i].entriesInRow.resize(static_cast<std::size_t>(upTo(400)) * rowBlockSize);
      for (int& entries : lost[i].entriesInRow) entries = upTo(12);
      for (int rank = 0; rank < static_cast<int>(survivors.size()); ++rank) {
        if (upTo(3) == 0) lost[i].neighbours.push_back({rank, 1 + upTo(50), 1.0 * upTo(400)});
      }
    }
    expectBalanced(survivors, lost, rowBlockSize);
  }
}

TEST(PlainAdoption, AmongAHundredThousandRanksAFewShareTheLoadAndNeighboursTakeTheirOwnEnd) {
  const std::vector<Survivor> survivors(100000, {7000});
  const std::vector<LostPart> lost{{0, std::vector<int>(1000, 7), {{501, 30, 985}, {500, 30, 15}}}};
  expectBalanced(survivors, lost, 1);
  const Adoption adoption = planAdoption(survivors, lost, 1);
  EXPECT_LE(adoption.size(), 11U);
  EXPECT_EQ(adoption.front().adopter, 500);
  EXPECT_EQ(adoption.back().adopter, 501);
}

// A square in a random order, whose left and lower edges have neighbours.
TEST(PlainAdoption, APartWithAGraphIsCutIntoCompactPiecesBesideTheirAdopters) {
  constexpr int side = 40;
  for (const int ranks : {2, 3, 9, 50}) {
    std::vector<int> rowAt(std::size_t{side} * side);
    std::iota(rowAt.begin(), rowAt.end(), 0);
    std::shuffle(rowAt.begin(), rowAt.end(), std::mt19937(ranks));
    std::vector<std::vector<int>> beside(rowAt.size());
    LostPart part{0, std::vector<int>(rowAt.size(), 1), {{0, side, 0}, {1, side, 0}}, {{0}, {}}};
    for (int point = 0; point < side * side; ++point) {
      if (point % side == 0) part.neighbours[0].rows.push_back(rowAt[point]);
      if (point < side) part.neighbours[1].rows.push_back(rowAt[point]);
      for (const int other : {point % side > 0 ? point - 1 : -1, point - side}) {
        if (other < 0) continue;
        beside[rowAt[point]].push_back(rowAt[other]);
        beside[rowAt[other]].push_back(rowAt[point]);
      }
    }
    for (const std::vector<int>& links : beside) {
      part.graph.links.insert(part.graph.links.end(), links.begin(), links.end());
      part.graph.starts.push_back(part.graph.links.size());
    }
    EXPECT_FALSE(isOrderedByNeighbours(part));
    const std::vector<Survivor> survivors(ranks, {1LL * side * side});
    expectBalanced(survivors, {part}, 1);
    std::vector<int> owners;
    for (const Grant& grant : planAdoption(survivors, {part}, 1))
      owners.insert(owners.end(), grant.positions.count, grant.adopter);
    std::vector<int> cut(ranks);
    for (std::size_t row = 0; row < owners.size(); ++row) {
      for (const int other : beside[row]) cut[owners[row]] += owners[other] != owners[row] ? 1 : 0;
    }
    EXPECT_THAT(cut, testing::Each(testing::Le(4 * side))) << ranks;
    EXPECT_EQ(owners[rowAt[rowAt.size() - side]], 0);
    EXPECT_EQ(owners[rowAt[side - 1]], 1);
  }
}

TEST(PlainAdoption, ASpareTakesAWholePartAndTheRestIsSpread) {
  const std::vector<LostPart> lost{{0, std::vector<int>(90, 1), {}},
                                   {200, std::vector<int>(90, 1), {}}};
  const std::vector<Survivor> survivors{{0, true}, {90}, {90}};
  EXPECT_EQ(planAdoption(survivors, lost, 1).front().positions.count, 90U);
  EXPECT_THAT(loadsAfter(survivors, lost, 1), testing::Each(120));
}

TEST(PlainAdoption, EmptyRowsAndMoreRanksThanRowsAreAdoptedToo) {
  EXPECT_THAT(loadsAfter({{0}, {0}, {0}}, {{0, {5}, {}}, {1, {0, 0}, {}}, {3, {}, {}}}, 1),
              testing::UnorderedElementsAre(5, 0, 0));
}

}  // namespace
}  // namespace ESR::Test
