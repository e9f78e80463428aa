// Every rank runs every test. The exit status that esr-run passes on is the worst of theirs.
#include <gtest/gtest.h>
#include <mpi.h>

#include "comm/Evidence.hpp"
#include "comm/Mpi.hpp"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  ESR::Evidence::watchForFinalize();
  GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  const bool passed =
      RUN_ALL_TESTS() == 0 && testing::UnitTest::GetInstance()->test_to_run_count() > 0;
  // For the failure scenarios, which count the survivors.
  if (passed) std::printf("rank %d passed\n", ESR::rankIn(MPI_COMM_WORLD));
  MPI_Finalize();
  return passed ? 0 : 1;
}
