#include <gmock/gmock.h>

#include "comm/Roster.hpp"

namespace ESR::Test {
namespace {

using testing::ElementsAre;

TEST(PlainRoster, ASpareTakesTheDeadRanksPlace) {
  Roster roster = Roster::atLaunch(6, 2);
  roster.keepOnly({0, 2, 3, 4, 5});
  EXPECT_THAT(roster.working, ElementsAre(0, 4, 2, 3));
  EXPECT_THAT(roster.waiting, ElementsAre(5));
  EXPECT_THAT(roster.lost, ElementsAre(1));
}

TEST(PlainRoster, ADeadSpareIsPassedOverAndTheGapsClose) {
  Roster roster = Roster::atLaunch(6, 2);
  roster.keepOnly({1, 3, 5});
  EXPECT_THAT(roster.working, ElementsAre(5, 1, 3));
  EXPECT_THAT(roster.waiting, ElementsAre());
  EXPECT_THAT(roster.lost, ElementsAre(0, 2));
}

TEST(PlainDomains, AutoIsTheNodeOnlyWhereThereAreMoreThanMayFail) {
  const std::vector<unsigned long long> nodes{70, 30, 70, 30};
  EXPECT_THAT(numberDomains(nodes, FailureDomain::Auto, 1), ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(numberDomains(nodes, FailureDomain::Auto, 2), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(numberDomains(nodes, FailureDomain::Node, 2), ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(numberDomains(nodes, FailureDomain::Rank, 1), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(numberDomains({5, 5}, FailureDomain::Node, 1), ElementsAre(0, 1));
}

}  // namespace
}  // namespace ESR::Test
