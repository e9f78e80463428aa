// What `esr solve` measures for `esr bench`, besides what the library reports.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <thread>

#include "ESR_Observer.hpp"
#include "comm/Stopwatch.hpp"

namespace ESR {

// This rank's seconds in each step of its recoveries.
class StepClock final : public Observer {
 public:
  void entered(Step step) override;
  void recovered(const Progress& progress, const Recovery& recovery) override;

  std::map<Step, double> seconds;

 private:
  void endStep();

  std::optional<Step> step_;
  Stopwatch stopwatch_;
};

// Samples the bytes that malloc has handed out and those of ESR's large buffers, every half
// millisecond while it lives.
class HeapWatch {
 public:
  HeapWatch();
  ~HeapWatch();
  HeapWatch(const HeapWatch&) = delete;
  HeapWatch& operator=(const HeapWatch&) = delete;

  long long peak() const { return peak_; }

 private:
  std::atomic<long long> peak_{0};
  std::atomic<bool> watching_{true};
  std::thread thread_;
};

}  // namespace ESR
