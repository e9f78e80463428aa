#include "HostVisit.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <sstream>
#include <system_error>

#include "Processes.hpp"
#include "comm/EvidenceFormat.hpp"

namespace ESR::Run {
namespace {

// In shell, so that the host needs no esr-run. A rank's processes are known by their variables,
// which holds in any PID namespace below this one. That they are reaped shows that their daemon
// lives. Those that a wrapper leaves to process 1 do not count in that.
constexpr const char* script = R"(
token=$1 thread=$2
shift 2
read -r own rest </proc/self/stat && [ "$own" = $$ ] && cd /proc || exit
job=$(grep -lszxF "$token" [0-9]*/environ)
for rank; do
  ids=$(grep -lszxF "OMPI_COMM_WORLD_RANK=$rank" $job /dev/null | cut -d/ -f1)
  finding=absent
  for id in $ids; do grep -qsxF "$thread" $id/task/*/comm && finding=killed; done
  for id in $ids; do grep -qs "^TracerPid:.[1-9]" $id/status && finding=debugged; done
  [ $finding = killed ] && dying="$dying $ids" && kill -KILL $ids
  echo $finding $rank
done
for id in $dying; do
  while grep -qs '^PPid:.\([2-9]\|1.\)' $id/status; do sleep 0.05; done
done
echo finished 0
)";

}  // namespace

HostVisit::HostVisit(const Options& options, const std::string& token, const std::string& host,
                     const std::vector<int>& ranks) {
  std::vector<std::string> command;
  if (!host.empty()) command = mpirunCommandForOneProcess(options, host);
  command.insert(command.end(),
                 {"/bin/sh", "-c", script, "sh", Evidence::tokenVariable + ('=' + token),
                  Evidence::lifeSignThread});
  for (const int rank : ranks) command.push_back(std::to_string(rank));

  std::array<int, 2> ends{};
  child_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child_ < 0)
    throw std::system_error(errno, std::generic_category(), "cannot look for a silent rank");
  if (child_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDERR_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    setenv("SLURM_OVERLAP", "1", 1);  // or the step would wait for the job's own to end
    execute(command);
    _exit(1);
  }
  close(ends[1]);
  output_ = ends[0];
  fcntl(output_, F_SETFL, O_NONBLOCK);
}

HostVisit::~HostVisit() {
  for (const Process& process : descendantsOf(child_)) process.signal(SIGKILL);
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
  close(output_);
}

std::optional<HostVisit::Findings> HostVisit::findings() {
  std::array<char, 4096> piece{};
  ssize_t size = 0;
  while ((size = read(output_, piece.data(), piece.size())) > 0) text_.append(piece.data(), size);
  ended_ = size == 0;
  Findings findings;
  std::istringstream lines(text_);
  for (std::string line; std::getline(lines, line);) {
    std::string word;
    int rank = 0;
    if (!(std::istringstream(line) >> word >> rank)) continue;
    if (word == "killed") findings.killed.insert(rank);
    if (word == "debugged") findings.debugged.insert(rank);
    if (word == "finished") return findings;
  }
  return std::nullopt;
}

}  // namespace ESR::Run
