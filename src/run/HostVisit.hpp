// Kills silent ranks on their host, unless a debugger holds them. mpirun cannot be told to signal
// one rank, so on another host this takes an mpirun of its own.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>

#include "Options.hpp"

namespace ESR::Run {

class HostVisit {
 public:
  // Ranks in neither have no process that gives signs of life.
  struct Findings {
    std::set<int> killed;  // and their daemon has seen it
    std::set<int> debugged;
  };

  // `token` is that of the ranks' launch. An empty `host` is this machine.
  HostVisit(const Options& options, const std::string& token, const std::string& host,
            const std::vector<int>& ranks);
  ~HostVisit();
  HostVisit(const HostVisit&) = delete;
  HostVisit& operator=(const HostVisit&) = delete;

  // Neither waits. A visit that has failed has ended without findings.
  std::optional<Findings> findings();
  bool hasEnded() const { return ended_; }

 private:
  pid_t child_ = 0;
  int output_ = -1;
  std::string text_;
  bool ended_ = false;
};

}  // namespace ESR::Run
