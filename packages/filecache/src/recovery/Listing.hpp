// The folders and logs of caches that are on the nodes of some ranks.
#pragma once

#include <mpi.h>

#include <map>

#include "logs/LogFormat.hpp"

namespace ESR::Cache {

// What one rank is to look after. Of ranks that see the same log, one has it.
struct Holdings {
  std::vector<std::string> folders;
  std::map<LogName, std::string> folderOfLog;
  bool isFirstToSee = true;  // on one rank
};

// Collective. By the name of the folder, which is the same on all nodes. All ranks get all names.
std::map<std::string, Holdings> listCaches(MPI_Comm comm,
                                           const std::vector<std::string>& directories,
                                           const std::string& prefix);

// One that is not there is not.
bool isUnreadable(const std::string& folder);

// The pools of a log that are there, the last first.
std::vector<std::string> poolsOf(const std::string& folder, LogName log);

}  // namespace ESR::Cache
