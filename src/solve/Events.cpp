#include "Events.hpp"

#include <chrono>
#include <fstream>
#include <nlohmann/json.hpp>

#include "comm/Evidence.hpp"
#include "comm/Warning.hpp"

namespace ESR {
namespace {

class EventLog final : public Observer {
 public:
  explicit EventLog(std::string path) : path_(std::move(path)) {}

  void started(const Progress& progress) override {
    // Not before, so that bad input leaves an older log alone.
    if (progress.leader && !Evidence::isRestart()) std::ofstream(path_, std::ios::trunc).flush();
    write("start", progress);
  }
  void resumed(const Progress& progress) override { write("resumed", progress); }
  void iterated(const Progress& progress) override { write("iteration", progress); }
  void failed(const Progress& progress, const std::vector<int>& launchRanks) override {
    write("failure", progress, {{"failed_ranks", launchRanks}});
  }
  void recovered(const Progress& progress, const Recovery& recovery) override {
    write("recovered", progress, {{"method", nameOf(recovery.method)}});
  }
  void corrupted(const Progress& progress) override { write("corruption", progress); }
  void finished(const Progress& progress) override { write("done", progress); }

 private:
  using Clock = std::chrono::steady_clock;
  using Json = nlohmann::ordered_json;

  void write(const char* event, const Progress& progress, const Json& more = Json::object()) {
    if (!progress.leader) return;
    if (!file_.is_open()) file_.open(path_, std::ios::app);
    Json line{{"event", event},
              {"iteration", progress.iteration},
              {"residual", progress.residual},
              {"seconds", std::chrono::duration<double>(Clock::now() - begun_).count()}};
    line.update(more);
    file_ << line.dump() + "\n" << std::flush;
    if (!file_) warnOnce(true, "cannot write the events to " + path_ + "; the solve goes on");
  }

  std::string path_;
  std::ofstream file_;
  Clock::time_point begun_ = Clock::now();
};

}  // namespace

std::shared_ptr<Observer> makeEventLog(const std::string& path) {
  return path.empty() ? std::make_shared<Observer>() : std::make_shared<EventLog>(path);
}

}  // namespace ESR
