#include <random>

#include "solver/Period.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

TEST(PlainPeriod, GenerationsTakeThreePercent) {
  EXPECT_EQ(bestPeriod({0.001, 0.0015}, 0), 50);
  EXPECT_EQ(bestPeriod({1, 0}, 0), 4);
}

// Daly's exact expected time, for a period of `tau` seconds.
double timeByWork(double tau, double cost, double meanTime) {
  return meanTime * std::expm1((tau + cost) / meanTime) / tau;
}

TEST(PlainPeriod, WithFailuresNoOtherPeriodIsMuchBetter) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> exponent(0, 3);
  for (int trial = 0; trial < 200; ++trial) {
    const Costs costs{1, std::pow(10, exponent(random))};
    const double meanTime = 100 * std::pow(10, exponent(random));
    const double tau = bestPeriod(costs, meanTime);
    for (const double factor : {0.5, 0.9, 1.1, 2.0}) {
      EXPECT_LE(timeByWork(tau, costs.generation, meanTime),
                1.005 * timeByWork(factor * tau, costs.generation, meanTime));
    }
  }
}

TEST(PlainPeriod, TheMeterTellsAGenerationFromNoise) {
  CostMeter meter;
  for (int generation = 0; generation < 3; ++generation) {
    for (int iteration = 0; iteration < 10; ++iteration)
      EXPECT_EQ(meter.add(iteration == 7 ? 30 : 1, false), generation > 0 && iteration == 0);
    meter.add(1.5, true);
    meter.add(generation == 1 ? 50 : 2, true);
  }
  meter.add(1, false);
  EXPECT_EQ(meter.costs().iteration, 1);
  EXPECT_EQ(meter.costs().generation, 1.5);
}

}  // namespace
}  // namespace ESR::Test
