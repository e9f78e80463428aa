#include "ESR_Job.hpp"
#include "comm/Collectives.hpp"
#include "comm/Ulfm.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

using testing::ElementsAre;

TEST(Job, RunsOnceAndRestoresTheErrorHandler) {
  Job job(MPI_COMM_WORLD);
  int calls = 0;
  EXPECT_TRUE(job.run([&] { ++calls; }));
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(job.epoch(), 0);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
  EXPECT_EQ(handler, MPI_ERRORS_ARE_FATAL);
  MPI_Errhandler_free(&handler);
}

TEST(Job, SetsTheHighestRanksAsideAndLetsThemGo) {
  const int spares = worldSize() / 2;
  Job job(MPI_COMM_WORLD, spares);
  const bool worked = job.run([&] { EXPECT_EQ(sizeOf(job.comm()), worldSize() - spares); });
  EXPECT_EQ(worked, worldRank() < worldSize() - spares);
}

TEST(Job, RefusesToSetAllRanksAside) {
  EXPECT_THROW(Job(MPI_COMM_WORLD, worldSize()), InvalidInput);
}

TEST(Job, AnErrorOfAllRanksLeavesTheCommunicatorWhole) {
  Job job(MPI_COMM_WORLD);
  EXPECT_TRUE(throwsWith<InvalidInput>("the last", [&] {
    job.run([&] {
      failTogether(job.libraryComm(), [&] {
        if (job.rank() == job.size() - 1) throw std::runtime_error("the last rank objects");
      });
    });
  }));
  EXPECT_EQ(sumOverRanks(MPI_COMM_WORLD, 1LL), worldSize());
}

TEST(Job, AnErrorOfAllRanksDuringASumLeavesTheCommunicatorWhole) {
  Job job(MPI_COMM_WORLD);
  std::vector<double> sum{1};
  EXPECT_TRUE(throwsWith<InvalidInput>("by all", [&] {
    job.run([&] {
      Requests::sumDuring(job.libraryComm(), sum, [] { throw InvalidInput("refused by all"); });
    });
  }));
  EXPECT_EQ(job.epoch(), 0);
  EXPECT_EQ(sumOverRanks(MPI_COMM_WORLD, 1LL), worldSize());
}

TEST(Job, AnErrorOfOneRankDuringASumReachesThoseThatWaitForIt) {
  if (!Ulfm::enabled()) GTEST_SKIP() << "needs ULFM";
  const SharedComm parent = duplicateWorld();
  Job job(*parent);
  std::vector<double> sum{1};
  EXPECT_TRUE(throwsWith<Error>("by one", [&] {
    job.run([&] {
      Requests::sumDuring(job.libraryComm(), sum, [&] {
        if (job.rank() == 0) throw InvalidInput("refused by one");
        Requests halo(job.libraryComm());
        int value = 0;
        halo.receive(&value, sizeof value, 0, Tag::Halo);
        halo.wait();
      });
    });
  }));
}

TEST(Job, AnErrorOfOneRankReachesThoseThatWaitForIt) {
  if (!Ulfm::enabled()) GTEST_SKIP() << "needs ULFM";
  const SharedComm parent = duplicateWorld();
  Job job(*parent);
  EXPECT_TRUE(throwsWith<std::runtime_error>("out of luck", [&] {
    job.run([&] {
      if (job.rank() == 0) throw std::runtime_error("out of luck");
      sumOverRanks(job.comm(), 1LL);
    });
  }));
  EXPECT_TRUE(job.run([&] { EXPECT_EQ(sumOverRanks(job.comm(), 1LL), worldSize()); }));
  EXPECT_TRUE(throwsWith<InvalidInput>("revoked", [&] { const Job another(*parent); }));
}

// Rank 3 waits for rank 2, on a communicator in which nobody dies.
TEST(KillJob, AFailureReachesThoseThatWaitOnADerivedCommunicator) {
  Job job(MPI_COMM_WORLD);
  job.run([&] {
    const auto duplicate = splitRevocably(job.sharedComm(), 0, 0);
    const auto half = splitRevocably(duplicate, job.rank() / 2, 0);
    job.confirm();
    dieIf(worldRank() == 0);
    int unused = 0;
    if (job.epoch() == 0 && worldRank() == 2)
      checkMpi(MPI_Recv(&unused, 1, MPI_INT, 0, 0, job.comm(), MPI_STATUS_IGNORE));
    EXPECT_EQ(sumOverRanks(*half, 1LL), sizeOf(*half));
  });
  EXPECT_THAT(job.members(), ElementsAre(1, 2, 3));
}

TEST(KillJob, TheInnermostRunHandlesAFailure) {
  Job job(MPI_COMM_WORLD);
  int outerCalls = 0;
  int innerCalls = 0;
  job.run([&] {
    ++outerCalls;
    job.run(
        [&] {
          ++innerCalls;
          dieIf(job.launchRank() == 0);
          EXPECT_EQ(sumOverRanks(job.comm(), 1LL), 3);
        },
        1);
  });
  EXPECT_EQ(outerCalls, 1);
  EXPECT_EQ(innerCalls, 2);
  EXPECT_THAT(job.members(), ElementsAre(1, 2, 3));
}

TEST(KillJob, ASpareIsDraftedIntoALaterRun) {
  Job job(MPI_COMM_WORLD, 1);
  EXPECT_EQ(job.run([&] { EXPECT_EQ(job.epoch(), 0); }), worldRank() < 2);
  EXPECT_TRUE(job.run([&] {
    dieIf(job.launchRank() == 0);
    EXPECT_EQ(sumOverRanks(job.libraryComm(), 1LL), 2);
  }));
}

// Rank 1 fails in its receive, while the others have gone on to the inner run.
TEST(KillJob, AFailureBeforeAnInnerRunStaysWithTheOuter) {
  Job job(MPI_COMM_WORLD);
  int innerCalls = 0;
  job.run([&] {
    dieIf(job.launchRank() == 0);
    if (job.epoch() == 0 && job.rank() == 1) {
      checkMpi(MPI_Recv(nullptr, 0, MPI_INT, 0, 0, job.comm(), MPI_STATUS_IGNORE));
    }
    job.run([&] { ++innerCalls; }, 1);
  });
  EXPECT_EQ(innerCalls, 1);
  EXPECT_THAT(job.lost(), ElementsAre(0));
}

}  // namespace
}  // namespace ESR::Test
