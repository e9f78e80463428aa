#include <random>

#include "ESR_Bytes.hpp"
#include "comm/Bulk.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

TEST(PlainBulk, ReusedPagesNeverBelongToTwoBuffersAndAllGoBack) {
  const std::size_t before = bulkBytesResident();
  {
    const BulkReuse reuse;
    std::mt19937 random(1);
    std::vector<Buffer<int>> buffers(5);
    for (int round = 0; round < 40; ++round) {
      const int place = static_cast<int>(random() % buffers.size());
      buffers[place] = Buffer<int>(1 + random() % 2000000, place);
      for (int i = 0; i < static_cast<int>(buffers.size()); ++i)
        ASSERT_EQ(std::count(buffers[i].begin(), buffers[i].end(), i),
                  static_cast<long>(buffers[i].size()));
    }
    EXPECT_LE(bulkBytesResident() - before, std::size_t{6} * 8 << 20U);
  }
  EXPECT_EQ(bulkBytesResident(), before);
}

TEST(PlainBulk, SmallBuffersShareAPageOnlyDuringReuseAndMayOutliveIt) {
  const std::size_t before = bulkBytesResident();
  Buffer<char> early(100000, 1);
  EXPECT_EQ(bulkBytesResident(), before);
  std::vector<Buffer<char>> buffers;
  {
    const BulkReuse reuse;
    for (char i = 0; i < 10; ++i) buffers.emplace_back(100000, i);
    early = Buffer<char>();
  }
  EXPECT_EQ(bulkBytesResident() - before, std::size_t{2} << 20U);
  for (char i = 0; i < 10; ++i) EXPECT_THAT(buffers[i], testing::Each(i));
  buffers.clear();
  EXPECT_EQ(bulkBytesResident(), before);
}

TEST(PlainBulk, BuffersSharePagesAndOneThatGoesLeavesTheOthersWhole) {
  const std::size_t before = bulkBytesResident();
  constexpr std::size_t bytes = 900000;
  std::vector<Buffer<char>> buffers;
  buffers.reserve(100);
  for (char i = 1; i <= 100; ++i) buffers.emplace_back(bytes, i);
  EXPECT_LT(bulkBytesResident() - before, 105 * bytes);
  EXPECT_THROW(buffers[0].reserve(std::size_t{1} << 60U), std::bad_alloc);
  for (int i = 0; i < 100; ++i) {
    if (i % 10 != 0) buffers[i] = Buffer<char>();
  }
  EXPECT_LT(bulkBytesResident() - before, 50 * bytes);
  for (int i = 0; i < 100; i += 10)
    EXPECT_EQ(std::count(buffers[i].begin(), buffers[i].end(), i + 1), long{bytes});
  buffers.clear();
  EXPECT_EQ(bulkBytesResident(), before);
}

}  // namespace
}  // namespace ESR::Test
