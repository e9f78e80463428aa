#pragma once

#include <chrono>
#include <thread>

namespace ESR::Cache {

// Between the polls of one wait: it yields at first, and sleeps the longer the wait has been.
class Patience {
 public:
  void wait() const {
    constexpr std::chrono::microseconds eager(200);
    constexpr std::chrono::microseconds longestSleep(500);
    const Clock::duration waited = Clock::now() - start_;
    if (waited < eager) return std::this_thread::yield();
    std::this_thread::sleep_for(std::min<Clock::duration>(waited / 8, longestSleep));
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace ESR::Cache
