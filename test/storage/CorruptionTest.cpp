// Copies that change in a rank's memory, or on their way.
#include "Contents.hpp"
#include "comm/Collectives.hpp"
#include "storage/Medium.hpp"

namespace {

// If not 0, the next message body of this size that this rank sends has a bit flipped.
std::size_t sizeToSpoil = 0;

}  // namespace

extern "C" int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag,
                         MPI_Comm comm, MPI_Request* request) {
  if (sizeToSpoil != 0 && static_cast<std::size_t>(count) == sizeToSpoil) {
    static std::vector<char> spoiled;
    spoiled.assign(static_cast<const char*>(data), static_cast<const char*>(data) + count);
    spoiled.back() ^= 1;
    data = spoiled.data();
    sizeToSpoil = 0;
  }
  return PMPI_Isend(data, count, type, to, tag, comm, request);
}

namespace ESR::Test {
namespace {

class Corruption : public testing::Test {
 protected:
  static constexpr BlockId total = 30;

  void SetUp() override {
    if (job.size() < 2) GTEST_SKIP() << "one rank has one copy";
  }

  // In this rank's copy of shard 0, if `holder` is this rank.
  void flip(int holder, std::size_t bit) const {
    for (const ShardKey& key : medium->keys()) {
      if (holder != job.launchRank() || key.shard != 0) continue;
      const ByteSpan copy = medium->read(key);
      const_cast<std::byte*>(copy.data)[bit / 8 % copy.size] ^= std::byte{1} << bit % 8;
    }
  }

  // Each rank has one block of 1000 bytes, which travels as 1024.
  void submitLargeBlocks() {
    store.submit("data", {filled(Blocks({static_cast<BlockId>(job.rank()), 1}, 1000), 1)});
  }
  void expectLargeBlock() {
    expectContents(store.load("data", {{0, 1}}), {{0, 1}}, 1, [](BlockId) { return 1000; });
  }

  Job job{MPI_COMM_WORLD};
  Medium* medium = new Medium;
  Store store{job, std::unique_ptr<Medium>(medium)};
};

TEST_F(Corruption, AnotherHolderServesWhicheverBitHasFlipped) {
  testing::internal::CaptureStderr();
  job.run([&] {
    // Through the header, the table of sizes and the contents, with shards of one and many pieces.
    for (const std::size_t bit : {0, 65, 126, 127, 130, 191, 200, 255, 573, 700, 1501}) {
      store.submit("data", shareOf(job, total, 1), {2, FailureDomain::Rank, bit % 2 * 2});
      BlockId id = 0;
      while (store.holders("data", id).front() != 0) ++id;
      const std::vector<int> holders = store.holders("data", id);
      flip(holders[bit / 2 % 2], bit);
      expectWhole(store, "data", total, 1);
      EXPECT_THAT(store.holders("data", id), testing::ElementsAre(holders[1 - bit / 2 % 2])) << bit;
    }
  });
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_EQ(warnings.find("of \"data\" is corrupted") != std::string::npos, job.rank() == 0);
}

TEST_F(Corruption, WithNoSoundCopyAllRanksThrowAndTheRestStillLoads) {
  job.run([&] {
    for (const bool askFirst : {true, false}) {
      store.submit("data", shareOf(job, total, 1));
      for (const int holder : store.holders("data", 0)) flip(holder, 700);
      const std::vector<BlockRange> asked{{0, job.rank() == 1 ? 1U : 0U}};
      EXPECT_FALSE(askFirst && store.canLoad("data", asked));
      EXPECT_TRUE(
          throwsWith<UnrecoverableFailure>("corrupted", [&] { store.load("data", asked); }));
      expectContents(store.load("data", {{total - 1, 1}}), {{total - 1, 1}}, 1);
    }
  });
}

TEST_F(Corruption, ARepairReplacesACorruptedCopyFromASoundOne) {
  job.run([&] {
    store.submit("data", shareOf(job, total, 1));
    const std::vector<int> holders = store.holders("data", 0);
    flip(holders[0], 700);
    store.repair();
    flip(holders[1], 700);
    expectWhole(store, "data", total, 1);
  });
}

TEST_F(Corruption, AShardThatWasNotSentAgainKeepsItsChecksum) {
  job.run([&] {
    for (const int digest : {0, job.rank()}) {
      store.stageChanges("data", 10, digest,
                         [](BlockId first) { return filled(Blocks({first, 10}, sizeOfBlock), 1); });
      store.commit();
    }
    flip(0, 900);
    expectWhole(store, "data", 10 * job.size(), 1);
  });
}

TEST_F(Corruption, BlocksThatChangeOnTheirWayAreNotUsed) {
  job.run([&] {
    const auto spoilNextMessage = [&] { sizeToSpoil = job.rank() == 0 ? 1024 : 0; };
    spoilNextMessage();
    submitLargeBlocks();
    expectLargeBlock();
    EXPECT_EQ(store.holders("data", 0).size(), 1U);

    submitLargeBlocks();
    spoilNextMessage();
    expectLargeBlock();
    EXPECT_EQ(store.holders("data", 0).size(), 1U);

    submitLargeBlocks();
    flip(store.holders("data", 0).back(), 700);
    spoilNextMessage();
    store.repair();
    EXPECT_THAT(store.holders("data", 0), testing::ElementsAre(0));
    expectLargeBlock();
  });
}

}  // namespace
}  // namespace ESR::Test
