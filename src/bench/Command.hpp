// `esr bench`.
#pragma once

#include <ostream>

#include "Suites.hpp"

namespace ESR {

// Launches jobs of its own, and returns the exit status.
int runBench(const BenchOptions& options, std::ostream& out);

// One such job: it measures the memory bandwidth. Starts and ends MPI.
int runBandwidth(const std::string& reportFile);

struct TimeStepOptions {
  std::string directory;
  int preCopy = 0;
  int buddies = 0;
};

// Another: an application that writes chunks at different times of a step, and checkpoints them.
int runTimeSteps(const TimeStepOptions& options, const std::string& reportFile);

}  // namespace ESR
