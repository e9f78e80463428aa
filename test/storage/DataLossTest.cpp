#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "ESR_DataLoss.hpp"
#include "store/Catalog.hpp"

namespace ESR::Test {
namespace {

// From Hübner et al., "ReStore", for 4 replicas.
constexpr std::array<std::pair<int, double>, 3> published{{{8, 6.4}, {32, 17.45}, {256, 82.16}}};

TEST(PlainDataLoss, TheFormulaGivesThePublishedFigures) {
  for (const auto& [ranks, failures] : published) {
    EXPECT_NEAR(expectedFailuresUntilDataLoss(ranks, 4), failures, 0.005);
    double fromProbabilities = 0;
    for (int f = 0; f < ranks; ++f) fromProbabilities += 1 - probabilityOfDataLoss(ranks, 4, f);
    EXPECT_NEAR(fromProbabilities, expectedFailuresUntilDataLoss(ranks, 4), 1e-9);
  }
}

TEST(PlainDataLoss, SimulatingTheRealPlacementAgrees) {
  std::mt19937 random(4);
  for (const auto& [ranks, failures] : published) {
    std::vector<int> timeOfDeath(ranks);
    std::iota(timeOfDeath.begin(), timeOfDeath.end(), 0);
    Entry entry;
    entry.replication.replicas = 4;
    entry.partition = BlockPartition::even(100000, ranks, 16);
    place(entry, timeOfDeath, Placement(timeOfDeath));

    constexpr int trials = 20000;
    double sum = 0;
    double squares = 0;
    for (int trial = 0; trial < trials; ++trial) {
      std::shuffle(timeOfDeath.begin(), timeOfDeath.end(), random);
      int firstLoss = ranks;
      for (const std::vector<int>& holders : entry.holders) {
        int lastCopyGone = 0;
        for (const int holder : holders)
          lastCopyGone = std::max(lastCopyGone, timeOfDeath[holder] + 1);
        firstLoss = std::min(firstLoss, lastCopyGone);
      }
      sum += firstLoss;
      squares += firstLoss * firstLoss;
    }
    const double mean = sum / trials;
    const double standardError = std::sqrt((squares / trials - mean * mean) / trials);
    std::printf("%d ranks: %.3f +- %.3f failures until data is lost\n", ranks, mean, standardError);
    EXPECT_NEAR(mean, failures, 3.5 * standardError);
  }
}

TEST(PlainDataLoss, SmallAndLargeCasesCanBeCounted) {
  EXPECT_EQ(probabilityOfDataLoss(8, 4, 3), 0);
  EXPECT_NEAR(probabilityOfDataLoss(8, 4, 4), 2.0 / 70, 1e-15);
  EXPECT_NEAR(probabilityOfDataLoss(8, 4, 7), 1, 1e-15);
  EXPECT_NEAR(probabilityOfDataLoss(100000, 2, 2), 1.0 / 99999, 1e-15);
  EXPECT_THROW(probabilityOfDataLoss(9, 4, 4), InvalidInput);
}

}  // namespace
}  // namespace ESR::Test
