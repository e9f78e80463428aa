// Launching again without the hosts that were lost.
#pragma once

#include <map>
#include "Options.hpp"

namespace ESR::Run {

// Where the ranks of a launch said that they ran.
using RanksByHost = std::map<std::string, int>;

// The names in mpirun's messages about daemons that it lost or could not start.
std::vector<std::string> hostsReportedLost(const std::string& errors);

// Takes the host out of the job. Its ranks go to listed hosts that had none, which `seen` then
// shows, or else out of the job too. mpirun cannot be told to leave a host out, so a host file, or
// the hosts seen in a batch system's allocation, become a list of the others. Returns false if the
// host was not in the job under that name.
bool leaveOut(const std::string& lost, RanksByHost& seen, Options& options);

}  // namespace ESR::Run
