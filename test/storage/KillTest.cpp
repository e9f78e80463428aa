// Each of these is launched on its own by a row of failure/scenarios.py.
#include <sys/time.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "Contents.hpp"
#include "comm/Collectives.hpp"
#include "comm/Wire.hpp"
#include "storage/PoolDirectory.hpp"

namespace ESR::Test {
namespace {

constexpr BlockId total = 500;

TEST(KillStore, RepairsCarryTwoReplicasDownToOneRank) {
  Job job(MPI_COMM_WORLD);
  Store store(job);
  std::vector<int> holdersBefore;
  job.run([&] {
    if (job.epoch() == 0) store.submit("data", shareOf(job, total, 1), {2, FailureDomain::Rank, 8});
    store.repair();
    const std::vector<int> holders = store.holders("data", 0);
    EXPECT_EQ(static_cast<int>(holders.size()), std::min(2, job.size()));
    EXPECT_THAT(holders, testing::IsSupersetOf(holdersBefore));
    expectWhole(store, "data", total, 1);
    job.confirm();
    if (job.size() == 1) return;
    holdersBefore = {holders.back()};
    dieIf(job.launchRank() == holders.front());
  });
  EXPECT_EQ(job.size(), 1);
}

TEST(KillStore, LosingEveryCopyIsTheSameErrorOnAllSurvivors) {
  Job job(MPI_COMM_WORLD);
  Store store(job);
  EXPECT_TRUE(throwsWith<UnrecoverableFailure>("More than 2 replicas", [&] {
    job.run([&] {
      if (job.epoch() == 0) store.submit("data", shareOf(job, total, 1));
      dieIf(job.launchRank() % 2 == 0);
      store.load("data", {{0, job.rank() == 0 ? total : 0}});
    });
  }));
  job.run([&] { EXPECT_TRUE(store.canLoad("data", {{total - 1, 1}})); });
}

TEST(KillStore, ADraftedSpareLoadsWithAnEmptyStore) {
  Job job(MPI_COMM_WORLD, 1);
  Store store(job);
  EXPECT_TRUE(job.run([&] {
    if (job.epoch() == 0) store.submit("data", shareOf(job, total, 1));
    dieIf(job.launchRank() == 0);
    store.repair();
    expectWhole(store, "data", total, 1);
  }));
  EXPECT_THAT(job.members(), testing::ElementsAre(3, 1, 2));
}

// A rank's blocks hold its launch rank and their place among its own.
TEST(KillStore, UnchangedBlocksKeepTheirCopiesUnderOtherNumbers) {
  Job job(MPI_COMM_WORLD);
  Store store(job);
  Replication replication{2, FailureDomain::Rank, 0, true, true};
  const auto countOf = [](int launchRank) { return BlockId{10} + launchRank; };
  std::vector<int> members;
  long long senders = 0;
  job.run([&] {
    if (!members.empty()) {
      const int dead = members.front();
      const std::vector<Blocks> some = store.load("data", {{1, countOf(dead) - 1}});
      ASSERT_EQ(some.size(), 1U);
      for (BlockId i = 1; i < countOf(dead); ++i)
        EXPECT_EQ(loadUnaligned<BlockId>(some[0].block(i).data), 100 * dead + i);
    }
    bool sent = false;
    const auto make = [&](BlockId from) {
      sent = true;
      Blocks blocks({from, countOf(job.launchRank())},
                    [&](BlockId id) { return 8 + (id - from) % 3; });
      for (BlockId i = 0; i < blocks.range().count; ++i)
        storeUnaligned<BlockId>(blocks.data(from + i), 100 * job.launchRank() + i);
      return blocks;
    };
    store.stageChanges("data", countOf(job.launchRank()), 1, make, replication);
    store.commit();
    members = job.members();
    const long long now = sumOverRanks(job.comm(), sent ? 1LL : 0LL);
    EXPECT_LE(now, job.epoch() == 0 ? 6 : 2);
    senders += now;
    sent = false;
    store.stageChanges("data", countOf(job.launchRank()), 1, make, replication);
    store.commit();
    EXPECT_FALSE(sent);
    job.confirm();
    dieIf(job.size() > 2 && job.rank() == 0);
  });
  EXPECT_EQ(job.size(), 2);
  EXPECT_GE(senders, 6 + 4);  // whose holder has died
}

// Three timers go off somewhere in an endless series of submits of two entries.
TEST(KillStore, ASubmitThatIsCutShortLeavesThePreviousVersionWhole) {
  Job job(MPI_COMM_WORLD);
  Store store(job);
  int committed = 0;
  job.run([&] {
    if (committed > 0) {
      EXPECT_EQ(minOverRanks(job.comm(), committed), committed);
      expectWhole(store, "first", total, committed);
      expectWhole(store, "second", total, committed);
    }
    for (int round = 0; job.size() > 2; ++round) {
      store.stage("first", shareOf(job, total, committed + 1), {2, FailureDomain::Rank, 8});
      store.stage("second", shareOf(job, total, committed + 1));
      store.commit();
      ++committed;
      if (round > 0 || job.rank() != 1) continue;
      std::signal(SIGALRM, [](int /*signal*/) { std::raise(SIGKILL); });
      const itimerval soon{{}, {0, 20000}};
      setitimer(ITIMER_REAL, &soon, nullptr);
    }
  });
  EXPECT_THAT(job.members(), testing::ElementsAre(0, 4));
}

// For failure/silence.py, which looks at the pools. No rank is meant to reach the end.
TEST(KillSilence, PoolsAreChangedOnCue) {
  const int rank = worldRank();
  PoolDirectory directory{{"pools", MediumKind::File, false, {}, "a run"}};
  PoolPlan plan{"a run", 77};
  plan.reserve(8, 2);
  PoolWriter pool = directory.createPool({0, 1, rank}, plan);
  pool.write({"v", 1, rank}, {PoolFormat::bytesOf(1.0)});
  MPI_Barrier(MPI_COMM_WORLD);
  std::ofstream("ready").flush();
  while (!std::filesystem::exists("cue")) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  std::ofstream("began-" + std::to_string(rank)).flush();
  if (rank == 1) pool.write({"v", 2, rank}, {PoolFormat::bytesOf(2.0)});
  if (rank == 2) pool.erase({"v", 1, rank});
  if (rank == 3) directory.createPool({0, 2, rank}, plan);
  if (rank == 4) directory.remove({1});
  FAIL() << "a rank that was given up has gone on";
}

}  // namespace
}  // namespace ESR::Test
