// Each of these is launched on its own by a row of failure/endings.py.
#include <array>
#include <chrono>
#include <thread>

#include "ESR_Job.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

// With the neighbours in a line.
void exchangeHalos(const Job& job, const std::function<void()>& whileTheyTravel) {
  std::array<int, 2> halo{};
  const int own = job.rank();
  Requests requests(job.libraryComm());
  for (const int side : {0, 1}) {
    const int neighbour = own + 2 * side - 1;
    if (neighbour < 0 || neighbour == job.size()) continue;
    requests.receive(&halo[side], sizeof(int), neighbour, Tag::Halo);
    requests.send(&own, sizeof(int), neighbour, Tag::Halo);
  }
  whileTheyTravel();
  requests.wait();
}

// Rank 0 is slow, and still completes the sum after rank 2 has died. By then rank 1 drops the
// result, and with it every later message from rank 0.
TEST(KillSum, AHaloBehindADroppedResultIsNotWaitedFor) {
  using namespace std::chrono_literals;
  Job job(MPI_COMM_WORLD);
  std::vector<double> sum;
  job.run([&] {
    const int role = job.epoch() == 0 ? job.rank() : -1;
    job.confirm();
    if (role > 0) std::this_thread::sleep_for(50ms);
    sum = {1};
    Requests::sumDuring(job.libraryComm(), sum, [&] {
      for (int round = 0; round < 4; ++round) {
        exchangeHalos(job, [&] {
          if (role == 0 && round == 0) std::this_thread::sleep_for(1s);
          dieIf(role == 2 && round == 1);
        });
      }
    });
  });
  EXPECT_THAT(sum, testing::ElementsAre(2));
}

}  // namespace
}  // namespace ESR::Test
