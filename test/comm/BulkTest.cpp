#include <random>

#include "ESR_Bytes.hpp"
#include "comm/Bulk.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

TEST(PlainBulk, ReusedPagesNeverBelongToTwoBuffersAndAllGoBack) {
  const std::size_t before = bulkBytesMapped();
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
    EXPECT_LE(bulkBytesMapped() - before, std::size_t{6} * 8 << 20U);
  }
  EXPECT_EQ(bulkBytesMapped(), before);
}

}  // namespace
}  // namespace ESR::Test
