// The processes that esr-run may signal: those that descend from its own mpirun.
//
// The id that a rank reports proves nothing. It may be one on another host or in another PID
// namespace, and any id may come to mean another process.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ESR::Run {

struct Process {
  pid_t id = 0;
  unsigned long long birth = 0;  // in clock ticks since the machine started

  bool exists() const;
  // Does nothing if it has ended.
  void signal(int number) const;
};

std::vector<Process> descendantsOf(pid_t ancestor);
// Nothing where the kernel does not tell.
std::optional<std::size_t> countChildren(pid_t parent);

// Takes the id that each world rank knows itself by, and returns the ranks that descend from
// `ancestor`.
std::map<int, Process> findRanks(pid_t ancestor, const std::map<int, int>& reportedIds);
// By world rank, its processes that a signal has stopped. Those that a debugger holds are not.
std::multimap<int, Process> findStoppedRanks(pid_t ancestor);

// Returns only if it fails.
void execute(std::vector<std::string> command);

}  // namespace ESR::Run
