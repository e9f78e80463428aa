#include "Launch.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <iostream>
#include <random>
#include <sstream>
#include <system_error>
#include <utility>

#include "AwakeClock.hpp"
#include "ExitStatus.hpp"
#include "Machine.hpp"
#include "MpiSettings.hpp"
#include "Processes.hpp"
#include "Scratch.hpp"
#include "SilentRanks.hpp"
#include "Threads.hpp"
#include "WarningFilter.hpp"

namespace ESR::Run {
namespace {

constexpr double longestLaunch = 2;  // seconds

volatile std::sig_atomic_t receivedSignal = 0;
volatile std::sig_atomic_t signalledAgain = 0;

void noteSignals() {
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    if (receivedSignal != 0)
      signalledAgain = 1;
    else
      receivedSignal = signal;
  };
  sigfillset(&action.sa_mask);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaction(signal, &action, nullptr);
}

void checkSystemCall(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

[[noreturn]] void becomeMpirun(const Options& options, const MpiSettings& settings,
                               const std::string& token, int restart) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  for (const auto& [name, value] : settings.variables) setenv(name.c_str(), value.c_str(), 1);
  std::map<std::string, std::string> forRanks{
      {Evidence::tokenVariable, token},
      {Evidence::terminalVariable, isatty(STDOUT_FILENO) != 0 ? "1" : "0"},
      {Evidence::restartVariable, std::to_string(restart)},
      {Evidence::lifeSignVariable, std::to_string(SilentRanks::millisecondsBetweenSigns(options))}};
  if (options.afterFrozenRanks) forRanks[Evidence::frozenVariable] = "1";
  std::vector<std::string> exported;
  for (const auto& [name, value] : forRanks)
    setenv(exported.emplace_back(name).c_str(), value.c_str(), 1);
  const std::vector<std::string> command = mpirunCommand(options, exported);
  execute(command);
  std::cerr << "esr-run: cannot run " << command[0] << ": " << std::strerror(errno) << '\n';
  _exit(ExitStatus::badInput);
}

class Launch {
 public:
  Launch(const Options& options, const MpiSettings& settings, int restart)
      : options_(options),
        local_(runsOnThisMachine(options)),
        scratch_(local_),
        token_("esr" + std::to_string(std::random_device()())),
        filter_(token_),
        tally_(options.ranks),
        silentRanks_(options, tally_, token_) {
    std::array<int, 2> ends{};
    checkSystemCall(pipe2(ends.data(), O_CLOEXEC) == 0, "pipe");
    mpirun_ = fork();
    checkSystemCall(mpirun_ >= 0, "fork");
    if (mpirun_ == 0) {
      dup2(ends[1], STDERR_FILENO);
      scratch_.tellMpirun();
      becomeMpirun(options, settings, token_, restart);
    }
    close(ends[1]);
    errors_ = ends[0];
  }
  ~Launch() { close(errors_); }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  Verdict watch() {
    Verdict verdict = awaitVerdict();
    // A death during MPI_Init can fail the others' calls. Open MPI then ends them with 1, or with
    // MPI_ERR_UNKNOWN, and neither is the program's status.
    if ((verdict.status == 1 || verdict.status == 14) && reportedFailedStart_)
      verdict = {ExitStatus::unrecoverable, "MPI failed to start", true};
    verdict.began = !tally_.isEmpty();
    verdict.hosts = tally_.hosts();
    if (verdict.lostHosts.empty()) verdict.lostHosts = hostsReportedLost(recentErrors_);
    // mpirun then signals the other ranks, which may save their work and say that they were
    // stopped.
    if (!verdict.lostHosts.empty() && verdict.status == ExitStatus::stopped)
      verdict.worthRestarting = true;
    if (receivedSignal != 0) verdict.worthRestarting = false;
    endOrphans(verdict.worthRestarting && options_.restarts > 0);
    return verdict;
  }

 private:
  Verdict awaitVerdict() {
    while (!waitBriefly()) {
      noteVanished();
      if (receivedSignal != 0 && !mayGoOnAfterSignal()) {
        const Verdict verdict = tally_.promised() ? tally_.verdict(std::nullopt) : endedBySignal();
        endJob();
        return verdict;
      }
      if (const std::optional<Verdict> verdict = tally_.ending(reportedAbort_)) {
        killRanks();
        // mpirun's message may have come since.
        return tally_.ending(reportedAbort_).value_or(*verdict);
      }
      if (const std::optional<Verdict> verdict = judgeStart()) {
        // Only mpirun knows whether that rank was killed or gave up.
        const int status = killRanks();
        return tally_.ending(reportedAbort_, status).value_or(*verdict);
      }
      std::optional<Verdict> verdict = silentRanks_.act(mpirun_);
      if (!verdict) verdict = judgeStandstill();
      if (verdict) {
        endJob();
        return *verdict;
      }
    }
    const bool statusIsOfARank = receivedSignal == 0 && hostsReportedLost(recentErrors_).empty();
    Verdict verdict = tally_.ending(reportedAbort_, statusIsOfARank ? status_ : 0)
                          .value_or(tally_.verdict(status_));
    return receivedSignal != 0 && verdict.status == ExitStatus::unrecoverable ? endedBySignal()
                                                                              : verdict;
  }

  static Verdict endedBySignal() {
    return {128 + receivedSignal, std::string("ended by ") + strsignal(receivedSignal), false};
  }

  // The first SIGTERM asks the ranks to save their work, if they can.
  bool mayGoOnAfterSignal() {
    // One request may arrive twice, through a parent and through the process group. It then still
    // leaves this long.
    constexpr double leastTimeToSave = 1;
    if (askedToStop_) return signalledAgain == 0 || secondsSince(*askedToStop_) < leastTimeToSave;
    if (receivedSignal != SIGTERM || !tally_.stoppable()) return false;
    askedToStop_ = secondsAwake();
    if (seesAllRanks()) {
      for (const auto& [rank, process] : processes_) process.signal(SIGTERM);
    } else {
      // mpirun answers SIGTERM by killing the ranks within a second, but passes this on.
      kill(mpirun_, SIGUSR1);
    }
    return true;
  }

  bool seesAllRanks() const { return static_cast<int>(processes_.size()) == options_.ranks; }

  void noteVanished() {
    for (const auto& [rank, process] : processes_) {
      if (!process.exists()) tally_.noteVanished(rank);
    }
  }

  std::optional<std::size_t> countRanksAfterSilence() const {
    return local_ && secondsSince(lastRecord_) > longestLaunch ? countChildren(mpirun_)
                                                               : std::nullopt;
  }

  std::optional<Verdict> judgeStart() const {
    const std::optional<std::size_t> processes = countRanksAfterSilence();
    if (!processes || !tally_.diedDuringStart(*processes, reportedFailedStart_))
      return std::nullopt;
    if (Verdict own = tally_.verdict(0); own.status != 0 && own.explanation.empty()) {
      return Verdict{own.status, "a rank has exited while MPI was starting; ending the job"};
    }
    return Verdict{ExitStatus::unrecoverable, "a rank died while MPI was starting", true};
  }

  std::optional<Verdict> judgeStandstill() const {
    const double silence = secondsSince(lastRecord_);
    if (tally_.waitingForFinalize() || (countRanksAfterSilence() == 0U && !tally_.isEmpty())) {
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
                     true};
    }
    if (silentRanks_.secondsWithoutExcuse(silence) < options_.recoveryTimeout ||
        !tally_.recovering())
      return std::nullopt;
    std::ostringstream text;
    text << "a recovery has made no progress for " << options_.recoveryTimeout
         << " seconds (--recovery-timeout); ending the job";
    return Verdict{ExitStatus::unrecoverable, text.str(), true};
  }

  // Returns whether mpirun has ended, in which case all its output has been read.
  bool waitBriefly() {
    readErrors(open_ ? 50 : 2);
    int status = 0;
    if (waitpid(mpirun_, &status, WNOHANG) != mpirun_) return false;
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    while (readErrors(0)) {
    }
    std::cerr << warnings_.takeRest() << filter_.rest();
    return true;
  }

  bool readErrors(int milliseconds) {
    pollfd source{open_ ? errors_ : -1, POLLIN, 0};
    if (poll(&source, 1, milliseconds) <= 0) {
      if (milliseconds > 0) std::cerr << warnings_.takeRest();
      return false;
    }
    std::array<char, 1U << 16U> piece{};
    const ssize_t size = read(errors_, piece.data(), piece.size());
    open_ = size != 0;
    if (size <= 0) return false;
    std::vector<Record> records;
    const std::string text = filter_.feed({piece.data(), static_cast<std::size_t>(size)}, records);
    std::cerr << warnings_.feed(text);
    recentErrors_ += text;
    if (recentErrors_.size() > 4 * piece.size()) recentErrors_.erase(0, 2 * piece.size());
    if (!text.empty() && !reportedAbort_) reportedAbort_ = abortReported(recentErrors_);
    for (const char* words : {"It looks like MPI_INIT failed", "An error occurred in MPI_Init"}) {
      if (!text.empty() && recentErrors_.find(words) != std::string::npos)
        reportedFailedStart_ = true;
    }
    std::map<int, int> started;
    for (const Record& record : records) {
      if (record.kind != Evidence::Kind::Alive) lastRecord_ = secondsAwake();
      if (!tally_.add(record)) continue;
      silentRanks_.hear(record);
      if (record.kind != Evidence::Kind::Started) continue;
      started[record.rank] = record.value;
      processes_.erase(record.rank);
    }
    if (!started.empty()) processes_.merge(findRanks(mpirun_, started));
    return true;
  }

  bool endsWithin(double seconds) {
    for (const double since = secondsAwake(); secondsSince(since) < seconds;) {
      if (waitBriefly()) return true;
    }
    return false;
  }

  // Leaves them no time to print anything more. Returns mpirun's status if it then ends by itself.
  int killRanks() {
    for (const auto& [rank, process] : processes_) process.signal(SIGKILL);
    if (endsWithin(1)) return status_;
    endJob();
    return 0;
  }

  void endJob() {
    constexpr double patience = 3;
    kill(mpirun_, SIGTERM);
    if (!endsWithin(patience)) {
      for (const Process& process : descendantsOf(mpirun_)) process.signal(SIGKILL);
      kill(mpirun_, SIGKILL);
      while (!waitBriefly()) {
      }
    }
  }

  // mpirun may go before its ranks, above all when it has lost a host. They would then recover
  // among themselves, and replace the pools that a restart is reading.
  void endOrphans(bool restartFollows) const {
    for (const auto& [rank, process] : processes_) process.signal(SIGKILL);
    // A daemon that misses mpirun takes up to two seconds to kill the ranks that we cannot see.
    constexpr double patience = 3;
    const bool unseen = restartFollows && !local_ && !seesAllRanks();
    const auto anyLeft = [&] {
      return unseen || std::any_of(processes_.begin(), processes_.end(),
                                   [](const auto& each) { return each.second.exists(); });
    };
    for (const double since = secondsAwake(); anyLeft() && secondsSince(since) < patience;)
      poll(nullptr, 0, 10);
  }

  const Options& options_;
  bool local_;
  Scratch scratch_;
  std::string token_;
  RecordFilter filter_;
  WarningFilter warnings_;
  Tally tally_;
  SilentRanks silentRanks_;
  std::string recentErrors_;
  std::optional<int> reportedAbort_;
  bool reportedFailedStart_ = false;
  std::map<int, Process> processes_;  // by world rank, of those that are on this machine
  std::optional<double> askedToStop_;
  pid_t mpirun_ = 0;  // a child, so its id stays its own until it has been waited for
  int errors_ = -1;
  bool open_ = true;
  int status_ = 0;
  double lastRecord_ = secondsAwake();  // but for signs of life
};

}  // namespace

Verdict launch(const Options& options, int restart) {
  noteSignals();
  Options settled = options;
  MpiSettings settings = settleMpiSettings(settled);
  if (options.threads > 0 || trilinosHasOpenMp) {
    placeThreads(settled, settings,
                 runsOnThisMachine(options) ? std::optional(countCores()) : std::nullopt);
  }
  if (restart == 0) {
    for (const std::string& note : settings.notes) std::cerr << "esr-run: " << note << '\n';
  }
  return Launch(settled, settings, restart).watch();
}

}  // namespace ESR::Run
