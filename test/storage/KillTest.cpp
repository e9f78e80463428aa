// Each of these is launched on its own by a row of failure/scenarios.py.
#include <sys/time.h>

#include "Contents.hpp"
#include "comm/Collectives.hpp"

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

}  // namespace
}  // namespace ESR::Test
