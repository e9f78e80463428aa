#include "Launch.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <sstream>
#include <system_error>
#include <utility>

#include "ExitStatus.hpp"

namespace ESR::Run {
namespace {

using Clock = std::chrono::steady_clock;

volatile std::sig_atomic_t receivedSignal = 0;

void noteSignals() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { receivedSignal = signal; };
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaction(signal, &action, nullptr);
}

double secondsSince(Clock::time_point then) {
  return std::chrono::duration<double>(Clock::now() - then).count();
}

void checkSystemCall(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

// Nothing where the kernel does not tell.
std::optional<std::size_t> countChildren(pid_t process) {
  std::optional<std::size_t> count;
  std::error_code gone;
  for (const auto& task :
       std::filesystem::directory_iterator("/proc/" + std::to_string(process) + "/task", gone)) {
    std::ifstream children(task.path() / "children");
    if (children)
      count = count.value_or(0) + std::distance(std::istream_iterator<int>(children), {});
  }
  return count;
}

// mpirun names its scratch folder after its process id, and will not start if one that was killed
// has left such a folder behind. So on one machine each launch gets a place of its own.
class Scratch {
 public:
  explicit Scratch(bool wanted) {
    std::error_code error;
    path_ = (std::filesystem::temp_directory_path(error) / "esr-run.XXXXXX").string();
    if (!wanted || error || mkdtemp(path_.data()) == nullptr) path_.clear();
  }
  ~Scratch() {
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  void tellMpirun() const {
    if (!path_.empty()) setenv("PRTE_MCA_prte_tmpdir_base", path_.c_str(), 0);
  }

 private:
  std::string path_;
};

[[noreturn]] void becomeMpirun(const Options& options, const std::string& token, int restart) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  for (const auto& [name, value] : mpiDefaults(options)) setenv(name.c_str(), value.c_str(), 0);
  setenv(Evidence::tokenVariable, token.c_str(), 1);
  setenv(Evidence::terminalVariable, isatty(STDOUT_FILENO) != 0 ? "1" : "0", 1);
  setenv(Evidence::restartVariable, std::to_string(restart).c_str(), 1);
  std::vector<std::string> command = mpirunCommand(
      options, {Evidence::tokenVariable, Evidence::terminalVariable, Evidence::restartVariable});
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  execvp(arguments[0], arguments.data());
  std::cerr << "esr-run: cannot run " << command[0] << ": " << std::strerror(errno) << '\n';
  _exit(ExitStatus::badInput);
}

class Launch {
 public:
  Launch(const Options& options, int restart)
      : options_(options),
        local_(runsOnThisMachine(options)),
        scratch_(local_),
        token_("esr" + std::to_string(std::random_device()())),
        filter_(token_),
        tally_(options.ranks) {
    std::array<int, 2> ends{};
    checkSystemCall(pipe2(ends.data(), O_CLOEXEC) == 0, "pipe");
    mpirun_ = fork();
    checkSystemCall(mpirun_ >= 0, "fork");
    if (mpirun_ == 0) {
      dup2(ends[1], STDERR_FILENO);
      scratch_.tellMpirun();
      becomeMpirun(options, token_, restart);
    }
    close(ends[1]);
    errors_ = ends[0];
  }
  ~Launch() { close(errors_); }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  Verdict watch() {
    Verdict verdict = awaitVerdict();
    verdict.began = !tally_.isEmpty();
    verdict.hosts = tally_.hosts();
    verdict.lostHosts = hostsReportedLost(recentErrors_);
    // mpirun then signals the other ranks, which may save their work and say that they were
    // stopped.
    if (!verdict.lostHosts.empty() && verdict.status == ExitStatus::stopped && receivedSignal == 0)
      verdict.worthRestarting = true;
    return verdict;
  }

 private:
  Verdict awaitVerdict() {
    bool passedOn = false;
    while (!waitBriefly()) {
      if (receivedSignal != 0 && !std::exchange(passedOn, true)) passSignalOn();
      if (local_) tally_.noteVanished([](int process) { return kill(process, 0) == 0; });
      if (std::optional<Verdict> verdict = judgeSilence()) {
        endJob();
        return *verdict;
      }
    }
    Verdict verdict = tally_.verdict(status_);
    if (receivedSignal != 0 && verdict.status == ExitStatus::unrecoverable) {
      return {128 + receivedSignal, std::string("ended by ") + strsignal(receivedSignal), false};
    }
    return verdict;
  }

  // mpirun answers SIGTERM by killing the ranks within a second, but passes SIGUSR1 on.
  void passSignalOn() const {
    if (receivedSignal != SIGTERM || !tally_.stoppable()) {
      kill(mpirun_, SIGTERM);
    } else if (!local_) {
      kill(mpirun_, SIGUSR1);
    } else {
      for (const int process : tally_.runningProcesses()) kill(process, SIGTERM);
    }
  }

  std::optional<Verdict> judgeSilence() const {
    const double silence = secondsSince(lastRecord_);
    constexpr double longestLaunch = 2;
    const auto processes =
        local_ && silence > longestLaunch ? countChildren(mpirun_) : std::nullopt;
    if (processes && tally_.diedDuringStart(*processes)) {
      return Verdict{ExitStatus::unrecoverable, "a rank died while MPI was starting",
                     receivedSignal == 0};
    }
    if (tally_.waitingForFinalize() || (processes == 0U && !tally_.isEmpty())) {
      // A program that has promised its status has nothing left to do.
      if (silence <
          (tally_.promised() ? std::min(2.0, options_.finishTimeout) : options_.finishTimeout))
        return std::nullopt;
      Verdict verdict = tally_.verdict(std::nullopt);
      if (verdict.explanation.empty()) {
        verdict.explanation = "the program has finished, but MPI did not shut down; ending it";
      }
      return verdict;
    }
    if (silence > longestLaunch && tally_.brokenBeyondRepair()) {
      return Verdict{ExitStatus::unrecoverable,
                     "a rank has died, and one-sided transfers cannot recover; ending the job",
                     receivedSignal == 0};
    }
    if (silence < options_.recoveryTimeout || !tally_.recovering()) return std::nullopt;
    std::ostringstream text;
    text << "a recovery has made no progress for " << options_.recoveryTimeout
         << " seconds (--recovery-timeout); ending the job";
    return Verdict{ExitStatus::unrecoverable, text.str(), receivedSignal == 0};
  }

  // Returns whether mpirun has ended, in which case all its output has been read.
  bool waitBriefly() {
    readErrors(open_ ? 50 : 2);
    int status = 0;
    if (waitpid(mpirun_, &status, WNOHANG) != mpirun_) return false;
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    while (readErrors(0)) {
    }
    std::cerr << filter_.rest();
    return true;
  }

  bool readErrors(int milliseconds) {
    pollfd source{open_ ? errors_ : -1, POLLIN, 0};
    if (poll(&source, 1, milliseconds) <= 0) return false;
    std::array<char, 1U << 16U> piece{};
    const ssize_t size = read(errors_, piece.data(), piece.size());
    open_ = size != 0;
    if (size <= 0) return false;
    std::vector<Record> records;
    const std::string text = filter_.feed({piece.data(), static_cast<std::size_t>(size)}, records);
    std::cerr << text;
    recentErrors_ += text;
    if (recentErrors_.size() > 4 * piece.size()) recentErrors_.erase(0, 2 * piece.size());
    for (const Record& record : records) tally_.add(record);
    if (!records.empty()) lastRecord_ = Clock::now();
    return true;
  }

  void endJob() {
    constexpr double patience = 3;
    kill(mpirun_, SIGTERM);
    const Clock::time_point asked = Clock::now();
    while (!waitBriefly()) {
      if (local_) tally_.noteVanished([](int process) { return kill(process, 0) == 0; });
      if (secondsSince(asked) < patience) continue;
      // While mpirun lives, the ids are still those of its children.
      if (local_) {
        for (const int process : tally_.runningProcesses()) kill(process, SIGKILL);
      }
      kill(mpirun_, SIGKILL);
    }
  }

  const Options& options_;
  bool local_;
  Scratch scratch_;
  std::string token_;
  RecordFilter filter_;
  Tally tally_;
  std::string recentErrors_;
  pid_t mpirun_ = 0;
  int errors_ = -1;
  bool open_ = true;
  int status_ = 0;
  Clock::time_point lastRecord_ = Clock::now();
};

}  // namespace

Verdict launch(const Options& options, int restart) {
  noteSignals();
  return Launch(options, restart).watch();
}

}  // namespace ESR::Run
