#include "ProgressLine.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include <utility>
#include "comm/EvidenceFormat.hpp"
#include "comm/Roster.hpp"

namespace ESR {
namespace {

// mpirun holds back an unfinished line, and may pass it on with standard error. So each is
// finished.
constexpr const char* lineUp = "\033[A";
constexpr const char* clearLine = "\r\033[K";

class ProgressLine final : public Observer {
 public:
  void iterated(const Progress& progress) override {
    if (!progress.leader || Clock::now() - drawn_ < std::chrono::milliseconds(100)) return;
    drawn_ = Clock::now();
    std::printf("%s%siteration %d   residual %.2e\n", std::exchange(shown_, true) ? lineUp : "",
                clearLine, progress.iteration, progress.residual);
    std::fflush(stdout);
  }
  void failed(const Progress& progress, const std::vector<int>& launchRanks) override {
    if (!progress.leader) return;
    std::printf("%s%siteration %d   lost %s, recovering\n",
                std::exchange(shown_, false) ? lineUp : "", clearLine, progress.iteration,
                listRanks(launchRanks).c_str());
    std::fflush(stdout);
  }
  void finished(const Progress& progress) override {
    if (progress.leader && std::exchange(shown_, false))
      std::printf("%s%s%s\n", lineUp, clearLine, lineUp);
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point drawn_;
  bool shown_ = false;
};

// mpirun gives every rank a pseudo-terminal, so under it only esr-run knows.
bool outputIsTerminal() {
  if (const char* told = std::getenv(Evidence::terminalVariable)) return *told == '1';
  return std::getenv("OMPI_COMM_WORLD_RANK") == nullptr && isatty(STDOUT_FILENO) != 0;
}

}  // namespace

std::shared_ptr<Observer> makeProgressLine() {
  return outputIsTerminal() ? std::make_shared<ProgressLine>() : std::make_shared<Observer>();
}

}  // namespace ESR
