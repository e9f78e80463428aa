#include "cg/src/Settings.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

Circumstances fourRanks(PreconditionerKind preconditioner = PreconditionerKind::Diagonal) {
  Circumstances circumstances;
  circumstances.preconditioner = preconditioner;
  circumstances.ranks = circumstances.domains = 4;
  return circumstances;
}

TEST(PlainSettings, AutoSavesTheLeastThatWorks) {
  for (const auto kind :
       {PreconditionerKind::Identity, PreconditionerKind::Diagonal, PreconditionerKind::Matrix}) {
    EXPECT_EQ(settle({}, fourRanks(kind)).protectedState, ProtectedState::Directions);
  }
  const Plan plan = settle({}, fourRanks(PreconditionerKind::General));
  EXPECT_EQ(plan.protectedState, ProtectedState::DirectionAndResidual);
  EXPECT_EQ(plan.staticData, StaticData::Replicated);
  EXPECT_EQ(plan.period, 20);
  EXPECT_THAT(plan.warnings, testing::IsEmpty());
}

TEST(PlainSettings, WhatDoesNotComposeIsRefused) {
  Settings settings;
  settings.protectedState = ProtectedState::Directions;
  EXPECT_THROW(settle(settings, fourRanks(PreconditionerKind::General)), InvalidInput);
  settings.staticData = StaticData::Callback;
  EXPECT_THROW(settle(settings, fourRanks()), InvalidInput);
}

TEST(PlainSettings, NvramSavesInFullAndRefusesWhatDoesNotCompose) {
  Settings base;
  base.policy = PolicyKind::LocalNvram;
  base.nvram.directory = "pools";
  const Plan plan = settle(base, fourRanks());
  EXPECT_EQ(plan.protectedState, ProtectedState::Full);
  EXPECT_EQ(plan.staticData, StaticData::Persistent);
  EXPECT_EQ(plan.copies + plan.staticCopies, 0);

  const std::vector<std::function<void(Settings&)>> mistakes{
      [](Settings& s) { s.nvram.directory.clear(); },
      [](Settings& s) { s.policy = PolicyKind::RemoteNvram; },
      [](Settings& s) {
        s.policy = PolicyKind::InRam;
        s.staticData = StaticData::Persistent;
      },
      [](Settings& s) { s.nvram.snapshotPeriod = 5; },
      [](Settings& s) {
        s.nvram.snapshotPeriod = 5;
        s.nvram.snapshotDirectory = "s";
        s.protectedState = ProtectedState::Directions;
      },
      [](Settings& s) {
        s.nvram.oneSided = true;
        s.nvram.mirrors = 1;
      },
      [](Settings& s) {
        s.nvram.oneSided = true;
        s.nvram.medium = MediumKind::File;
      }};
  for (const auto& mistake : mistakes) {
    Settings settings = base;
    mistake(settings);
    EXPECT_THROW(settle(settings, fourRanks()), InvalidInput);
  }
}

TEST(PlainSettings, WhatCannotBeDeliveredIsAWarning) {
  Settings settings;
  settings.toleratedFailures = 4;
  const Plan plan = settle(settings, fourRanks());
  EXPECT_EQ(plan.copies, 3);
  EXPECT_THAT(plan.warnings, testing::ElementsAre(testing::HasSubstr("only 3")));

  Circumstances fragile = fourRanks();
  fragile.survivesFailures = false;
  EXPECT_EQ(settle({}, fragile).policy, PolicyKind::None);
  EXPECT_THAT(settle({}, fragile).warnings, testing::ElementsAre(testing::HasSubstr("esr-run")));
}

}  // namespace
}  // namespace ESR::Test
