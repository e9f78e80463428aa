#include <cstring>
#include <deque>
#include <nlohmann/json.hpp>
#include <thread>

#include "Command.hpp"
#include "ESR_Checkpoints.hpp"
#include "comm/Collectives.hpp"
#include "comm/Stopwatch.hpp"
#include "io/OutputFile.hpp"

namespace ESR {
namespace {

constexpr int chunks = 8;
constexpr int phases = 10;
constexpr int learningSteps = 1;
constexpr int steps = 6;
constexpr std::size_t chunkBytes = std::size_t{2} << 20U;
constexpr double throttle = 150e6;
// The application sleeps for this long in each phase, as if the copying had a core of its own.
constexpr std::chrono::milliseconds phase(25);

// Six chunks are written once, one after the other. One is written all through the step, and one
// never.
bool isWritten(int chunk, int now) {
  return chunk == 6 || (chunk < 6 && now == chunk + 1);
}

// The most bytes that were handed to the network within the length of a phase.
class PeakTraffic {
 public:
  void note(std::size_t sentSoFar) {
    samples_.emplace_back(clock_.seconds(), sentSoFar);
    while (samples_.size() > 1 &&
           samples_[1].first < samples_.back().first - std::chrono::duration<double>(phase).count())
      samples_.pop_front();
    peak = std::max(peak, sentSoFar - samples_.front().second);
  }

  std::size_t peak = 0;

 private:
  Stopwatch clock_;
  std::deque<std::pair<double, std::size_t>> samples_;
};

nlohmann::json takeSteps(const TimeStepOptions& given) {
  CheckpointOptions options{given.directory};
  options.preCopy = static_cast<PreCopy>(given.preCopy);
  options.buddies = given.buddies;
  options.buddyPeriod = 2;
  options.bytesPerSecond = throttle;
  Checkpoints checkpoints(MPI_COMM_WORLD, options);
  std::vector<void*> memory(chunks);
  for (int chunk = 0; chunk < chunks; ++chunk)
    memory[chunk] = checkpoints.allocate(std::to_string(chunk), chunkBytes);

  CheckpointStatistics before;
  PeakTraffic traffic;
  for (int step = 0; step < learningSteps + steps; ++step) {
    if (step == learningSteps) before = checkpoints.statistics();
    const auto note = [&] {
      if (step >= learningSteps) traffic.note(checkpoints.statistics().bytesSent);
    };
    for (int now = 0; now < phases; ++now) {
      std::this_thread::sleep_for(phase);
      note();
      for (int chunk = 0; chunk < chunks; ++chunk) {
        if (!isWritten(chunk, now)) continue;
        std::memset(memory[chunk], 1 + step * phases + now, chunkBytes);
        checkpoints.written(std::to_string(chunk));
      }
      note();
    }
    checkpoints.checkpoint();
    note();
  }
  const CheckpointStatistics after = checkpoints.statistics();
  checkpoints.discard();
  return {{"blocked_seconds", (after.secondsBlocked - before.secondsBlocked) / steps},
          {"peak_bytes_to_buddy", traffic.peak},
          {"persistent_bytes", (after.bytesPersisted - before.bytesPersisted) / steps},
          {"iterations", steps}};
}

}  // namespace

int runTimeSteps(const TimeStepOptions& options, const std::string& reportFile) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  const nlohmann::json report = takeSteps(options);
  if (rankIn(MPI_COMM_WORLD) == 0)
    replaceFile(reportFile, [&](std::ostream& file) { file << report << '\n'; });
  MPI_Finalize();
  return 0;
}

}  // namespace ESR
