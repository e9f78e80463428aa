// An exception on one rank ends in an exception on all. Launched by failure/endings.py.
#include <thread>

#include "ESR_Checkpoints.hpp"
#include "ESR_Job.hpp"
#include "comm/Collectives.hpp"
#include "support/Ranks.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

void throwIf(bool condition) {
  if (condition) throw InvalidInput("alone");
}

// Rank 0 throws, and the other workers do `rest`. The Job must then be fit for more work.
void expectThrownOnAll(Job& job, const std::function<void()>& rest) {
  const auto work = [&] {
    throwIf(job.rank() == 0);
    rest();
  };
  if (job.rank() < 0) {
    EXPECT_FALSE(job.run(work));
    return;
  }
  EXPECT_TRUE(throwsWith<Error>("alone", [&] { job.run(work); }));
  job.run([&] { EXPECT_EQ(sumOverRanks(job.comm(), 1LL), job.size()); });
}

TEST(AnErrorOfOneRank, ReachesThoseThatVote) {
  const SharedComm parent = duplicateWorld();
  Job job(*parent, 1);
  expectThrownOnAll(job, [] {});
  expectThrownOnAll(job, [&] { job.confirm(); });
  expectThrownOnAll(job, [&] { job.run([] {}, 1); });
}

TEST(AnErrorOfOneRank, ReachesThoseThatWaitInsideAnInnerRun) {
  Job job(MPI_COMM_WORLD, 0, 1, [](MPI_Comm) { return false; });
  const auto inner = [&] {
    throwIf(job.rank() != 1);
    sumOverRanks(job.comm(), 1LL);
  };
  if (job.rank() < 0) {
    EXPECT_FALSE(job.run([] {}));
  } else {
    EXPECT_TRUE(throwsWith<Error>("alone", [&] { job.run([&] { job.run(inner, 1); }); }));
  }
}

TEST(AnErrorOfOneRank, OutsideRunReachesThoseInside) {
  const bool spare = worldRank() == worldSize() - 1;
  const auto program = [&] {
    Job job(MPI_COMM_WORLD, 1);
    throwIf(job.rank() == 0);
    job.run([] {});
  };
  if (spare) return program();
  EXPECT_TRUE(throwsWith<Error>(worldRank() == 0 ? "alone" : "destroyed", program));
}

TEST(AnErrorOfOneRank, FromAServerReachesTheWorkers) {
  Job job(MPI_COMM_WORLD, 0, 1, [](MPI_Comm) -> bool { throw std::runtime_error("a bad order"); });
  EXPECT_TRUE(throwsWith<std::runtime_error>("a bad order", [&] {
    job.run([&] {
      checkMpi(
          MPI_Recv(nullptr, 0, MPI_INT, worldSize() - 1, 0, job.serviceComm(), MPI_STATUS_IGNORE));
    });
  }));
}

TEST(AnErrorOfOneRank, ReachesThoseThatWaitInACheckpoint) {
  const Scratch scratch;
  CheckpointOptions options;
  options.directory = scratch.path;
  options.plainFiles = true;
  EXPECT_TRUE(throwsWith<std::runtime_error>(worldRank() == 0 ? "no chunk" : "has failed", [&] {
    Checkpoints checkpoints(MPI_COMM_WORLD, options);
    if (worldRank() == 0) checkpoints.written("misspelt");
    checkpoints.checkpoint();
  }));
}

TEST(AnErrorOfAllRanks, LeavesTheCommunicatorWholeHoweverSlowOneIs) {
  Job job(MPI_COMM_WORLD);
  EXPECT_TRUE(throwsWith<InvalidInput>("alone", [&] {
    job.run([&] {
      if (job.rank() == 1) std::this_thread::sleep_for(std::chrono::milliseconds(2500));
      throwIf(true);
    });
  }));
  EXPECT_EQ(job.epoch(), 0);
  EXPECT_EQ(sumOverRanks(MPI_COMM_WORLD, 1LL), worldSize());
}

TEST(KillAnErrorOfOneRank, FromAnObserverOfTheRepairReachesAll) {
  struct Thrower : Observer {
    void entered(Step step) override { throwIf(step == Step::Shrink && worldRank() == 2); }
  } thrower;
  Job job(MPI_COMM_WORLD);
  job.setObserver(&thrower);
  EXPECT_TRUE(throwsWith<Error>("alone", [&] {
    job.run([&] {
      dieIf(worldRank() == 0);
      job.confirm();
    });
  }));
}

}  // namespace
}  // namespace ESR::Test
