// esr-run's command line, and the mpirun command that it stands for.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace ESR::Run {

extern const char* const usage;

struct Options {
  bool help = false;
  int ranks = 0;
  int restarts = 0;
  double recoveryTimeout = 300;
  double finishTimeout = 10;
  std::vector<std::string> mpirunOptions;
  std::vector<std::string> program;
};

// Throws std::invalid_argument.
Options parseOptions(const std::vector<std::string>& arguments);

// Whether no host list and no batch system can put ranks on another machine.
bool runsOnThisMachine(const Options& options);

// `exported` names the environment variables that the ranks need.
std::vector<std::string> mpirunCommand(const Options& options,
                                       const std::vector<std::string>& exported);

// Open MPI settings, as environment variables so that the user's own take precedence.
std::vector<std::pair<std::string, std::string>> mpiDefaults(const Options& options);

}  // namespace ESR::Run
