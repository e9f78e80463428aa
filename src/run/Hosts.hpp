// Launching again without the hosts that were lost.
#pragma once

#include "Options.hpp"

namespace ESR::Run {

struct LostHost {
  std::string name;
  int ranks = 0;  // that ran there, if they said so
};

// The names in mpirun's messages about daemons that it lost or could not start.
std::vector<std::string> hostsReportedLost(const std::string& errors);

// Takes the host out of a host list, and its ranks out of the job. Without a list, it has mpirun
// leave the host out of the host file or the batch system's allocation. Returns false if the host
// was not in the job under that name.
bool leaveOut(const LostHost& host, Options& options);

}  // namespace ESR::Run
