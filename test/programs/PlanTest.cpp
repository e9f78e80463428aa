#include <gmock/gmock.h>

#include <cmath>
#include "plan/Model.hpp"

namespace ESR::Test {
namespace {

std::string recommended(const Machine& machine, const Workload& workload) {
  const std::vector<Forecast> forecasts = forecast(machine, workload);
  const Forecast* best = recommend(forecasts);
  return best != nullptr ? best->policy : "";
}

TEST(PlainPlan, TheRecommendationFollowsWhatFails) {
  Machine machine;
  machine.nodes = 1000;
  const Workload week{1e11, 7, 6e6};
  EXPECT_EQ(recommended(machine, week), "Local NVRAM, mirrored");
  machine.nodeMtbfHours = 1e15;
  EXPECT_THAT(recommended(machine, week),
              testing::AnyOf("In-RAM", "Local NVRAM", "Local NVRAM, mirrored"));
  machine.rankMtbfHours = 1e15;
  EXPECT_EQ(recommended(machine, {1e11, 7, 10}), "None");
  machine.memoryGigabytes = 1;
  EXPECT_EQ(recommended(machine, week), "");
}

TEST(PlainPlan, WhatCannotFinishIsNeverRecommended) {
  Machine machine;
  machine.nodeMtbfHours = 10;
  for (const double iterations : {1e6, 1e7, 1e9, 1e15})
    EXPECT_EQ(recommended(machine, {1e8, 7, iterations}), "Local NVRAM, snapshots") << iterations;
  machine.nodeMtbfHours = 1e-9;
  EXPECT_EQ(recommended(machine, {1e8, 7, 1e9}), "");
  for (const Forecast& each : forecast(machine, {1e8, 7, 1e9}))
    EXPECT_FALSE(std::isnan(each.probabilityOfLoss)) << each.policy;
}

TEST(PlainPlan, AnUnprotectedRunOfOneMeanTimeBetweenFailuresTakesEMinusOne) {
  Machine machine;
  machine.relaunchSeconds = 0;
  machine.rankMtbfHours = 1e18;
  const Workload workload;
  const double work = workload.iterations * forecast(machine, workload)[0].iterationSeconds;
  machine.nodeMtbfHours = work / 3600;
  const Forecast none = forecast(machine, workload)[0];
  EXPECT_NEAR(none.expectedSeconds / work, std::expm1(1), 1e-6);
  EXPECT_NEAR(none.probabilityOfLoss, -std::expm1(-1), 1e-6);
}

TEST(PlainPlan, TenMillionRanksTakeNoTable) {
  Machine machine;
  machine.nodes = 100000;
  machine.ranksPerNode = 100;
  machine.storageNodes = 1000;
  for (const Forecast& each : forecast(machine, {1e13, 27, 1000, 3}))
    EXPECT_TRUE(std::isfinite(each.expectedSeconds)) << each.policy;
}

}  // namespace
}  // namespace ESR::Test
