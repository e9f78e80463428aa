// Each of these is launched on its own by a row of failure/endings.py.
#include <chrono>
#include <map>
#include <thread>

#include "ESR_Job.hpp"
#include "comm/Stopwatch.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

// Which MPI sends only once the receiver is ready.
constexpr std::size_t longHalo = 1 << 20;

void waitFor(const Job& job, int rank) {
  int word = 0;
  Requests requests(job.libraryComm());
  requests.receive(&word, sizeof word, rank, Tag::Halo);
  requests.wait();
}

// With the neighbours in a line.
void exchangeHalos(const Job& job, std::size_t length, const std::function<void()>& meanwhile) {
  const std::vector<int> own(length, job.rank());
  std::map<int, std::vector<int>> halos;
  Requests requests(job.libraryComm());
  for (const int neighbour : {job.rank() - 1, job.rank() + 1}) {
    if (neighbour < 0 || neighbour == job.size()) continue;
    halos[neighbour].resize(length, -1);
    requests.receive(halos[neighbour].data(), length * sizeof(int), neighbour, Tag::Halo);
    requests.send(own.data(), length * sizeof(int), neighbour, Tag::Halo);
  }
  meanwhile();
  requests.wait();
  for (const auto& [neighbour, halo] : halos) EXPECT_TRUE(halo == std::vector(length, neighbour));
}

// Rank 0 is slow, and still completes the sum after rank 2 has died. By then rank 1 drops the
// result, and with it every later message from rank 0.
void sumWithASlowRank(const std::vector<std::size_t>& haloLengths) {
  using namespace std::chrono_literals;
  Job job(MPI_COMM_WORLD);
  std::vector<double> sum;
  job.run([&] {
    const int role = job.epoch() == 0 ? job.rank() : -1;
    job.confirm();
    if (role > 0) std::this_thread::sleep_for(50ms);
    sum = {1};
    Requests::sumDuring(job.libraryComm(), sum, [&] {
      for (std::size_t round = 0; round < haloLengths.size(); ++round) {
        exchangeHalos(job, haloLengths[round], [&] {
          if (role == 0 && round == 0) std::this_thread::sleep_for(500ms);
          dieIf(role == 2 && round == 1);
        });
      }
    });
  });
  EXPECT_THAT(sum, testing::ElementsAre(2));
}

TEST(KillSum, AHaloBehindADroppedResultIsNotWaitedFor) {
  sumWithASlowRank({1, 1, 1, 1});
}

TEST(KillSum, ItsFailureEndsLongHalosBetweenTheLiving) {
  sumWithASlowRank({1, longHalo, longHalo, longHalo});
}

// The other work may be an inner solve that goes on after a failure. Rank 2 never begins the sum.
TEST(KillSum, ItsFailureIsThrownThoughTheOtherWorkSurvivedIt) {
  Job job(MPI_COMM_WORLD);
  std::vector<double> sum;
  job.run([&] {
    const int word = 0;
    job.confirm();
    if (job.rank() == 2) {
      waitFor(job, 0);
      waitFor(job, 1);
      dieIf(true);
    }
    sum = {1};
    Requests::sumDuring(job.libraryComm(), sum, [&] {
      if (job.epoch() > 0) return;
      checkMpi(MPI_Send(&word, sizeof word, MPI_BYTE, 2, static_cast<int>(Tag::Halo),
                        job.libraryComm()));
      EXPECT_THROW(waitFor(job, 1 - job.rank()), ProcessFailure);
    });
    EXPECT_THAT(sum, testing::ElementsAre(2));
    EXPECT_EQ(job.epoch(), 1);
  });
}

// In a binary tree rank 3 is below rank 1, which passes both votes on and dies. Rank 0 decides
// before it knows of that, and would answer only its own children.
TEST(KillAgreement, ARootThatLearnsOfADeathLateAnswersAll) {
  using namespace std::chrono_literals;
  Job job(MPI_COMM_WORLD);
  job.run([&] {
    if (job.epoch() > 0) return;
    job.confirm();
    if (job.rank() == 0) std::this_thread::sleep_for(800ms);
    if (job.rank() == 2) std::this_thread::sleep_for(500ms);
    if (job.rank() == 1) {
      std::thread([] {
        std::this_thread::sleep_for(150ms);
        dieIf(true);
      }).detach();
    }
    job.confirm();
    job.confirm();
  });
  EXPECT_THAT(job.lost(), testing::ElementsAre(1));
}

// In a binomial graph the dead are all of rank 4's neighbours. Four of them are outside MPI when
// the revocation reaches them, and die without having passed it on.
TEST(KillRevocation, ItReachesARankWhoseNeighboursAllDie) {
  using namespace std::chrono_literals;
  const std::map<int, int> livingWaitFor{{1, 0}, {4, 7}, {7, 1}};
  Job job(MPI_COMM_WORLD);
  job.run([&] {
    if (job.epoch() > 0) return;
    job.confirm();
    if (livingWaitFor.count(job.rank()) == 0) {
      std::this_thread::sleep_for(job.rank() == 0 ? 100ms : 700ms);
      dieIf(true);
    }
    waitFor(job, livingWaitFor.at(job.rank()));
  });
  EXPECT_THAT(job.lost(), testing::UnorderedElementsAre(0, 2, 3, 5, 6));
}

TEST(KillSilence, OneRankComputesForSeconds) {
  Job job(MPI_COMM_WORLD);
  job.run([&] {
    for (const Stopwatch work; job.rank() == 2 && work.seconds() < 3.2;) continue;
  });
  EXPECT_EQ(job.size(), 3);
}

}  // namespace
}  // namespace ESR::Test
