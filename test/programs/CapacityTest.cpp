#include "io/Capacity.hpp"
#include "io/GaleriGrid.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

using testing::HasSubstr;

TEST(PlainCapacity, MoreNodesHoldWhatOneCannot) {
  EXPECT_THAT((Capacity{4, 1, 1e9}.whyTooLarge(1e7, 7e7)), HasSubstr("over 1.48 GB on each node"));
  EXPECT_EQ((Capacity{4, 2, 1e9}.whyTooLarge(1e7, 7e7)), "");
  EXPECT_THAT((Capacity{2, 2, 1e15}.whyTooLarge(1e9, 7e9)), HasSubstr("fewer than 2^31"));
}

TEST(PlainCapacity, AGridKnowsItsEntries) {
  EXPECT_EQ((GaleriGrid{"Laplace3D", 60, 60, 98}.entries()), 2438880);
  EXPECT_EQ((GaleriGrid{"Star2D", 3}.entries()), 49);
  EXPECT_EQ((GaleriGrid{"Elasticity3D", 2}.entries()), 24 * 24);
}

}  // namespace
}  // namespace ESR::Test
