// `esr recover`, and what `esr inspect` says of file caches.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace ESR {

struct RecoverOptions {
  std::vector<std::string> directories;
  std::string file;  // if not empty, only its caches
  bool force = false;
  bool discard = false;
};

// Under mpirun, each rank reads the directories of its own node. Returns the exit status.
int runRecover(const RecoverOptions& options, std::ostream& out);

struct CacheCounts {
  int found = 0;
  int recoverable = 0;
};

// A line for each. Changes no file, and needs no MPI.
CacheCounts listFileCaches(const std::vector<std::string>& directories, std::ostream& out);

}  // namespace ESR
