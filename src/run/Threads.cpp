#include "Threads.hpp"

#include <sched.h>

#include <cstdlib>
#include <fstream>
#include <regex>
#include <set>

#include "Machine.hpp"

namespace ESR::Run {
namespace {

// The value that the user has given the ranks, with -x or in the environment.
std::optional<std::string> givenValue(const Options& options, const std::string& name) {
  const std::vector<std::string>& words = options.mpirunOptions;
  for (std::size_t i = words.size(); i > 1; --i) {
    if (words[i - 2] == "-x" && words[i - 1].rfind(name + '=', 0) == 0)
      return words[i - 1].substr(name.size() + 1);
  }
  const char* inherited = std::getenv(name.c_str());
  return inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
}

bool userPlacesRanks(const Options& options) {
  static const std::regex placement(
      R"((^|\s)--?(map-by|bind-to|by(node|core|slot)|n?per(node|socket)|N\s|rf\s|rankfile|)"
      R"(cpus-per-|cpu-(set|list)|use-hwthread-cpus)|(mapping|binding)_policy)");
  return std::regex_search(allSettings(options), placement);
}

}  // namespace

int countCores() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::set<std::string> cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    std::string siblings;
    std::ifstream("/sys/devices/system/cpu/cpu" + std::to_string(cpu) +
                  "/topology/thread_siblings_list") >>
        siblings;
    cores.insert(siblings);
  }
  return static_cast<int>(cores.size());
}

const bool trilinosHasOpenMp = ESR_HAVE_OPENMP != 0;

void placeThreads(Options& options, MpiSettings& settings, std::optional<int> coresHere) {
  std::vector<std::string> added;
  const auto pass = [&](const std::string& name, const std::string& value) {
    settings.variables[name] = value;
    for (std::string& word : options.mpirunOptions) {
      if (word.rfind(name + '=', 0) == 0) word = name;  // after a -x
    }
    added.insert(added.end(), {"-x", name});
  };
  const auto prefer = [&](const std::string& name, const char* value) {
    pass(name, givenValue(options, name).value_or(value));
  };

  const bool placed = userPlacesRanks(options);
  if (options.threads > 0) {
    pass("OMP_NUM_THREADS", std::to_string(options.threads));
  } else if (!placed) {
    prefer("OMP_NUM_THREADS", "1");  // or each rank would start one for every core that it sees
  }
  const long threads =
      placed ? 0 : std::strtol(settings.variables["OMP_NUM_THREADS"].c_str(), nullptr, 10);
  if (threads > 1 && coresHere && threads > *coresHere / options.ranks) {
    added.insert(added.end(), {"--bind-to", "none"});
    prefer("OMP_PROC_BIND", "false");
    // A thread that spins would hold up the one that it waits for.
    prefer("OMP_WAIT_POLICY", "passive");
    prefer("OMPI_MCA_mpi_yield_when_idle", "1");
  } else if (threads > 1) {
    added.insert(added.end(), {"--map-by", "slot:PE=" + std::to_string(threads)});
    prefer("OMP_PROC_BIND", "spread");
    prefer("OMP_PLACES", "cores");
  } else if (threads == 1) {
    prefer("OMP_PROC_BIND", "false");  // Kokkos warns without it
  }
  options.mpirunOptions.insert(options.mpirunOptions.begin(), added.begin(), added.end());
}

}  // namespace ESR::Run
