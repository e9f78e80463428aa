// Time that passes only while esr-run runs, so that no limit expires in a job that is suspended.
#pragma once

#include <algorithm>
#include <chrono>

namespace ESR::Run {

// In seconds. Whoever waits reads it many times a second.
inline double secondsAwake() {
  using Clock = std::chrono::steady_clock;
  constexpr double longestStep = 1;
  static Clock::time_point lastRead = Clock::now();
  static double seconds = 0;
  const Clock::time_point now = Clock::now();
  seconds += std::min(longestStep, std::chrono::duration<double>(now - lastRead).count());
  lastRead = now;
  return seconds;
}

inline double secondsSince(double then) {
  return secondsAwake() - then;
}

}  // namespace ESR::Run
