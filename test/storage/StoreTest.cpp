#include <random>

#include "Contents.hpp"
#include "comm/Collectives.hpp"
#include "storage/LentBlocks.hpp"

namespace ESR::Test {
namespace {

class StoreTest : public testing::Test {
 protected:
  Job job{MPI_COMM_WORLD};
  Store store{job};
};

TEST_F(StoreTest, LentBlocksMayChangeOnceTheyAreStaged) {
  job.run([&] {
    // Whole words are lent, and other lengths need padding.
    for (int version = 0; version < 6; ++version) {
      const bool keepsOriginal = version % 2 == 1 && job.size() > 1;
      const auto sizeOf = [unit = std::array{8, 4, 1}.at(version / 2)](BlockId id) {
        return unit * sizeOfBlock(id);
      };
      Replication replication{2, FailureDomain::Rank};
      replication.submitterKeepsOriginal = keepsOriginal;
      Bytes contents;
      const auto lend = [&](BlockId first) {
        std::vector<std::uint64_t> ends;
        for (BlockId id = first; id < first + 30; ++id) {
          for (std::size_t i = 0; i < sizeOf(id); ++i) contents.push_back(byteOf(id, i, version));
          ends.push_back(contents.size());
        }
        return LentBlocks::endingAt(first, ends, contents.data());
      };
      stageLentChanges(store, "data", 30, version, lend, replication);
      std::fill(contents.begin(), contents.end(), std::byte{0xff});
      store.commit();
      const std::vector<BlockRange> all{{0, BlockId{30} * job.size()}};
      expectContents(store.load("data", all), all, version, sizeOf);
    }
  });
}

TEST_F(StoreTest, AnyRankLoadsAnyRanges) {
  std::mt19937 shared(7);
  std::mt19937 own(100 + job.rank());
  job.run([&] {
    for (int version = 0; version < 40; ++version) {
      const BlockId total = 1 + shared() % 200;
      const Replication replication{1 + static_cast<int>(shared() % 4), FailureDomain::Rank,
                                    shared() % 3 * 4, false};
      const bool fixed = shared() % 2 == 0;
      const auto sizeOf = [&](BlockId id) { return fixed ? 3 : sizeOfBlock(id); };
      std::vector<Blocks> mine;
      for (BlockId first = 0; first < total;) {
        const BlockRange range{first, std::min<BlockId>(1 + shared() % 30, total - first)};
        first = range.end();
        if (static_cast<int>(shared() % job.size()) != job.rank()) continue;
        mine.insert(mine.begin(),
                    filled(fixed ? Blocks(range, 3) : Blocks(range, sizeOf), version));
      }
      store.submit("data", mine, replication);

      std::vector<BlockRange> asked(own() % 4);
      for (BlockRange& range : asked) {
        range.first = own() % total;
        range.count = own() % (total - range.first + 1);
      }
      expectContents(store.load("data", asked), asked, version, sizeOf);
      EXPECT_EQ(store.blockCount("data"), total);
      EXPECT_EQ(static_cast<int>(store.holders("data", total - 1).size()),
                std::min(replication.replicas, job.size()));
    }
  });
}

TEST_F(StoreTest, AStagedVersionIsUnseenUntilItIsCommittedAndThenTheOldOneGoes) {
  job.run([&] {
    store.submit("data", shareOf(job, 100, 1));
    const std::size_t held = store.bytesHeld();
    store.stage("data", shareOf(job, 100, 2));
    expectWhole(store, "data", 100, 1);
    store.commit();
    expectWhole(store, "data", 100, 2);
    EXPECT_EQ(store.bytesHeld(), held);
    store.stageRemoval("data");
    store.commit();
    EXPECT_EQ(store.bytesHeld(), 0U);
  });
}

TEST_F(StoreTest, BadCallsAreRefusedOnAllRanksAndLoseNothing) {
  job.run([&] {
    store.submit("data", shareOf(job, 100, 1));
    const bool last = job.rank() == job.size() - 1;
    std::vector<Blocks> twice = shareOf(job, 100, 2);
    if (last) twice.emplace_back(BlockRange{5, 1}, 1);
    EXPECT_TRUE(throwsWith<InvalidInput>("each once", [&] { store.submit("data", twice); }));
    EXPECT_TRUE(
        throwsWith<InvalidInput>("beyond", [&] { store.load("data", {{0, last ? 101U : 1U}}); }));
    EXPECT_TRUE(throwsWith<InvalidInput>("no entry", [&] { store.load("date", {}); }));
    EXPECT_EQ(store.blockCount("date"), std::nullopt);
    expectWhole(store, "data", 100, 1);
  });
}

}  // namespace
}  // namespace ESR::Test
