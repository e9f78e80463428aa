// esr-run's command line, and the mpirun command that it stands for.
#pragma once

#include <string>
#include <vector>

namespace ESR::Run {

extern const char* const usage;
extern const bool mpiHasUlfm;

struct Options {
  bool help = false;
  int ranks = 0;
  int threads = 0;  // of a rank, if given
  int restarts = 0;
  double recoveryTimeout = 300;
  double silenceTimeout = 300;  // 0 for never
  double finishTimeout = 10;
  bool afterFrozenRanks = false;  // of an earlier launch
  std::vector<std::string> mpirunOptions;
  std::vector<std::string> program;

  // Whether mpirun is given one of these options, with any number of dashes.
  bool mentions(const std::vector<std::string>& names) const;
  // False if MPI has none, or --with-ft turns it off.
  bool usesUlfm() const;
};

// Throws std::invalid_argument.
Options parseOptions(const std::vector<std::string>& arguments);

// `exported` names the environment variables that the ranks need.
std::vector<std::string> mpirunCommand(const Options& options,
                                       const std::vector<std::string>& exported);
// Reaches the host as the job does. The program is to be appended.
std::vector<std::string> mpirunCommandForOneProcess(const Options& options,
                                                    const std::string& host);

}  // namespace ESR::Run
