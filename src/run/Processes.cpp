#include "Processes.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace ESR::Run {
namespace {

// Empty if the process has gone, which it may do in the middle of a read.
std::string readAbout(pid_t id, const char* name) {
  std::ostringstream text;
  text << std::ifstream("/proc/" + std::to_string(id) + "/" + name).rdbuf();
  return text.str();
}

struct Entry {
  Process process;
  pid_t parent = 0;
  char state = 0;
};

std::optional<Entry> entryOf(pid_t id) {
  const std::string stat = readAbout(id, "stat");
  // The name, in brackets, may hold anything.
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  Entry entry{{id}};
  fields >> entry.state >> entry.parent;
  constexpr int fieldsBeforeThreads = 15;
  std::string skipped;
  for (int field = 0; field < fieldsBeforeThreads; ++field) fields >> skipped;
  int threads = 0;
  fields >> threads >> skipped >> entry.process.birth;
  // Its files stay open, and locked, until the last thread has gone.
  if (!fields || (entry.state == 'Z' && threads <= 1)) return std::nullopt;
  return entry;
}

// Not so where esr-run is in a PID namespace and has kept the /proc of the one outside.
bool procIsOurs() {
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self", error) == std::to_string(getpid());
}

// The last of its ids is the one in its own namespace.
int ownIdOf(pid_t id) {
  const std::string status = readAbout(id, "status");
  const std::size_t line = status.find("\nNSpid:");
  if (line == std::string::npos) return id;
  const std::size_t last = status.rfind('\t', status.find('\n', line + 1));
  return static_cast<int>(std::strtol(&status[last + 1], nullptr, 10));
}

int worldRankOf(pid_t id) {
  const std::string variable = std::string(1, '\0') + "OMPI_COMM_WORLD_RANK=";
  const std::string environment = '\0' + readAbout(id, "environ");
  const std::size_t at = environment.find(variable);
  if (at == std::string::npos) return -1;
  return static_cast<int>(std::strtol(&environment[at + variable.size()], nullptr, 10));
}

}  // namespace

bool Process::exists() const {
  const std::optional<Entry> now = entryOf(id);
  return now && now->process.birth == birth;
}

void Process::signal(int number) const {
#ifdef SYS_pidfd_open
  // Opened before the check, it cannot come to mean another process after it.
  if (const int handle = static_cast<int>(syscall(SYS_pidfd_open, id, 0)); handle >= 0) {
    if (exists()) syscall(SYS_pidfd_send_signal, handle, number, nullptr, 0);
    close(handle);
    return;
  }
#endif
  if (exists()) kill(id, number);
}

std::vector<Process> descendantsOf(pid_t ancestor) {
  const std::optional<Entry> root = entryOf(ancestor);
  if (!root || !procIsOurs()) return {};
  std::multimap<pid_t, Process> children;
  std::error_code error;
  for (std::filesystem::directory_iterator each("/proc", error), end; each != end;
       each.increment(error)) {
    const auto id = static_cast<pid_t>(std::strtol(each->path().filename().c_str(), nullptr, 10));
    if (const auto entry = id > 0 ? entryOf(id) : std::nullopt)
      children.emplace(entry->parent, entry->process);
  }
  std::vector<Process> family{root->process};
  for (std::size_t i = 0; i < family.size(); ++i) {
    const auto [first, last] = children.equal_range(family[i].id);
    for (auto child = first; child != last; ++child) {
      if (child->second.birth >= family[i].birth) family.push_back(child->second);
    }
    children.erase(first, last);
  }
  return {family.begin() + 1, family.end()};
}

std::optional<std::size_t> countChildren(pid_t parent) {
  std::optional<std::size_t> count;
  if (!procIsOurs()) return count;
  std::error_code gone;
  for (std::filesystem::directory_iterator task("/proc/" + std::to_string(parent) + "/task", gone),
       end;
       task != end; task.increment(gone)) {
    std::ifstream children(task->path() / "children");
    if (children) count = count.value_or(0);
    // An mpirun that has deadlocked leaves its dead children unreaped.
    for (pid_t child = 0; children >> child;) *count += entryOf(child) ? 1 : 0;
  }
  return count;
}

std::map<int, Process> findRanks(pid_t ancestor, const std::map<int, int>& reportedIds) {
  std::map<int, Process> found;
  for (const Process& process : descendantsOf(ancestor)) {
    const auto reported = reportedIds.find(worldRankOf(process.id));
    if (reported != reportedIds.end() && reported->second == ownIdOf(process.id))
      found[reported->first] = process;
  }
  return found;
}

std::multimap<int, Process> findStoppedRanks(pid_t ancestor) {
  std::multimap<int, Process> found;
  for (const Process& process : descendantsOf(ancestor)) {
    const std::optional<Entry> entry = entryOf(process.id);
    if (entry && entry->state == 'T') found.emplace(worldRankOf(process.id), process);
  }
  return found;
}

void execute(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  execvp(arguments[0], arguments.data());
}

}  // namespace ESR::Run
