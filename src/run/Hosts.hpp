// Launching again without the hosts that were lost.
#pragma once

#include <map>
#include "Options.hpp"

namespace ESR::Run {

// Where the ranks of a launch said that they ran.
using RanksByHost = std::map<std::string, int>;

// The names in mpirun's messages about daemons that it lost or could not start.
std::vector<std::string> hostsReportedLost(const std::string& errors);

// Takes the host and its ranks out of the job. mpirun cannot be told to leave one out, so a host
// file, or the hosts `seen` in a batch system's allocation, become a list of the others. Returns
// false if the host was not in the job under that name.
bool leaveOut(const std::string& lost, const RanksByHost& seen, Options& options);

}  // namespace ESR::Run
