#include "solver/Settings.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

Circumstances fourRanks(PreconditionerKind preconditioner = PreconditionerKind::Diagonal) {
  Circumstances circumstances;
  circumstances.preconditioner = preconditioner;
  circumstances.ranks = circumstances.domains = 4;
  return circumstances;
}

TEST(PlainSettings, AutoSavesInFullUnlessAShortPeriodMakesThatDear) {
  Settings often;
  often.period = 9;
  for (const auto kind :
       {PreconditionerKind::Identity, PreconditionerKind::Diagonal, PreconditionerKind::Matrix}) {
    EXPECT_EQ(settle(often, fourRanks(kind)).protectedState, ProtectedState::Directions);
  }
  EXPECT_EQ(settle(often, fourRanks(PreconditionerKind::General)).protectedState,
            ProtectedState::DirectionAndResidual);
  often.period = 10;
  EXPECT_EQ(settle(often, fourRanks()).protectedState, ProtectedState::Full);
  const Plan plan = settle({}, fourRanks(PreconditionerKind::General));
  EXPECT_EQ(plan.protectedState, ProtectedState::Full);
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

TEST(PlainSettings, WhatHasNoEffectIsOneWarning) {
  using Change = std::function<void(Settings&)>;
  const std::vector<std::pair<Change, std::string>> cases{
      {[](Settings& s) {
         s.nvram = {"pools", MediumKind::File, "default", false, true, false, 1, 0, "", 0};
       },
       "without an NVRAM policy: Directory, Medium, Mirrors"},
      {[](Settings& s) {
         s.policy = PolicyKind::None;
         s.toleratedFailures = 2;
       },
       "under Policy = None: Tolerated Failures"},
      {[](Settings& s) { s.meanTimeBetweenFailures = s.period = 5; },
       "with a fixed Period: Mean Time Between Failures"},
      {[](Settings& s) {
         s.policy = PolicyKind::LocalNvram;
         s.nvram.directory = "pools";
         s.toleratedFailures = 2;
       },
       "Mirrors counts them: Tolerated Failures"}};
  for (const auto& [change, warning] : cases) {
    Settings settings;
    change(settings);
    EXPECT_THAT(settle(settings, fourRanks()).warnings,
                testing::ElementsAre(testing::EndsWith(warning)));
  }
  Settings none;
  none.policy = PolicyKind::None;
  EXPECT_THAT(settle(none, fourRanks()).warnings, testing::IsEmpty());
}

}  // namespace
}  // namespace ESR::Test
