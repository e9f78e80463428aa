// What a failure leaves of the application's communicators. Launched by failure/endings.py.
#include <unistd.h>

#include "ESR_Job.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

int uncheckedCount(MPI_Comm comm) {
  int ranks = 1;
  MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm);
  return ranks;
}

TEST(KillRevoked, AnUncheckedCollectiveDoesNotPass) {
  Job job(MPI_COMM_WORLD);
  std::vector<SharedComm> used;
  MPI_Request cutOff = MPI_REQUEST_NULL;
  job.run([&] {
    if (job.epoch() == 0) MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, job.comm(), &cutOff);
    used.push_back(job.sharedComm());
    used.push_back(splitRevocably(job.sharedComm(), 0, 0));
    job.confirm();
    dieIf(worldRank() == job.epoch() && job.epoch() < 2);
    if (job.epoch() == 2) return;
    // A bare Job returns the first error, and throws if that is ignored.
    int errorCode = MPI_SUCCESS;
    EXPECT_NO_THROW(errorCode = MPI_Barrier(job.comm()));
    EXPECT_NE(errorCode, MPI_SUCCESS);
    uncheckedCount(job.comm());
    ADD_FAILURE() << "an ignored failure has passed";
  });
  ASSERT_EQ(used.size(), 6U);
  for (int i = 0; i < 4; ++i)
    EXPECT_TRUE(throwsWith<ProcessFailure>("MPI_Allreduce", [&] { uncheckedCount(*used[i]); }));
  EXPECT_EQ(uncheckedCount(*used.back()), 2);
  // As Tpetra's destructors do.
  testing::internal::CaptureStderr();
  EXPECT_NE(MPI_Wait(&cutOff, MPI_STATUS_IGNORE), MPI_SUCCESS);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("MPI_Wait failed"), std::string::npos);
}

int errorsHeard = 0;

// NOLINTNEXTLINE(cert-dcl50-cpp): MPI fixes the signature.
void hearError(MPI_Comm* /*comm*/, int* /*errorCode*/, ...) {
  ++errorsHeard;
}

TEST(KillRevoked, TheApplicationKeepsItsOwnHandler) {
  MPI_Errhandler own = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(hearError, &own);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, own);
  MPI_Errhandler_free(&own);
  Job job(MPI_COMM_WORLD);
  SharedComm derived;
  job.run([&] {
    if (job.epoch() > 0) return;
    derived = splitRevocably(job.sharedComm(), 0, 0);
    job.confirm();
    dieIf(worldRank() == 0);
    EXPECT_NO_THROW(uncheckedCount(job.comm()));
  });
  errorsHeard = 0;
  EXPECT_NE(MPI_Barrier(MPI_COMM_WORLD), MPI_SUCCESS);
  EXPECT_NE(MPI_Barrier(*derived), MPI_SUCCESS);
  EXPECT_EQ(errorsHeard, 2);
}

// Most of a split's time goes into choosing a context id, so several kills are sure to hit that.
// The first is on the world, and the others are on its successors.
TEST(KillRevoked, KillsInsideASplitAreSurvived) {
  Job job(MPI_COMM_WORLD);
  job.run([&] {
    if (job.size() == 2) return;
    job.confirm();
    if (job.rank() == 1) {
      std::signal(SIGALRM, [](int /*signal*/) { std::raise(SIGKILL); });
      ualarm(300 * job.size(), 0);
    }
    for (;;) splitRevocably(job.sharedComm(), 0, 0);
  });
  EXPECT_EQ(job.size(), 2);
}

TEST(AnotherError, InsideRunIsThrownOnAll) {
  const SharedComm parent = duplicateWorld();
  Job job(*parent);
  EXPECT_TRUE(throwsWith<std::runtime_error>("MPI_Send", [&] {
    job.run([&] {
      if (job.rank() == 0) MPI_Send(nullptr, 0, MPI_INT, job.size(), 0, job.comm());
    });
  }));
}

}  // namespace
}  // namespace ESR::Test
