// Written against ESR 0.1.0. Never edit this file.
//
//     esr-run -n RANKS -- released PART DIRECTORY PMDK|File
//
// Each rank that comes through all its checks prints "passed".
#include <mpi.h>

#include <cstdio>
#include <exception>
#include <functional>
#include <map>

#include "parts.hpp"

namespace {

int failedChecks = 0;
int rankAtLaunch = 0;
int ranksAtLaunch = 0;

void runPart(const std::string& part, const std::string& directory, bool plain) {
  const std::map<std::string, std::function<void()>> parts{
      {"interface",
       [&] {
         useJobAndStore();
         useCheckpoints(directory + "/c++", plain);
         useCheckpointsFromC((directory + "/c").c_str(), plain);
         useSolver(directory + "/solver", plain);
       }},
      {"survive-with-job", surviveWithJob},
      {"survive-with-solver", surviveWithSolver},
      {"survive-with-context", surviveWithContext},
      {"write-checkpoints", [&] { writeCheckpoints(directory, plain); }},
      {"read-checkpoints", [&] { readCheckpoints(directory, plain); }},
      {"write-c", [&] { writeCheckpointsFromC(directory.c_str(), plain); }},
      {"read-c", [&] { readCheckpointsFromC(directory.c_str(), plain); }},
      {"write-context", [&] { writeContext(directory, plain); }},
      {"read-context", [&] { readContext(directory, plain); }}};
  parts.at(part)();
}

}  // namespace

void noteCheck(int holds, const char* text, const char* file, int line) {
  if (holds != 0) return;
  ++failedChecks;
  std::fprintf(stderr, "%s:%d: on rank %d, not true: %s\n", file, line, rankAtLaunch, text);
}

int worldRank() {
  return rankAtLaunch;
}

int worldSize() {
  return ranksAtLaunch;
}

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rankAtLaunch);
  MPI_Comm_size(MPI_COMM_WORLD, &ranksAtLaunch);
  startTpetra();
  runPart(argv[1], argv[2], std::string(argv[3]) == "File");
  if (failedChecks == 0) std::fputs("passed\n", stdout);
  std::fflush(stdout);
  stopTpetra();
  MPI_Finalize();
  return failedChecks == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "on rank %d: %s\n", rankAtLaunch, error.what());
  return 1;
}
