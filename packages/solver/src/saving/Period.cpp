#include "solver/Period.hpp"

#include <algorithm>
#include <cmath>

namespace ESR {
namespace {

// Noise only ever adds time, so of an even number this takes the lower.
double medianWith(std::deque<double>& recent, double value, std::size_t kept) {
  recent.push_back(value);
  if (recent.size() > kept) recent.pop_front();
  std::deque<double> sorted = recent;
  std::sort(sorted.begin(), sorted.end());
  return sorted.at((sorted.size() - 1) / 2);
}

}  // namespace

int bestPeriod(const Costs& costs, double meanTimeBetweenFailures) {
  constexpr double share = 0.03;
  // Below this no iteration is left to compare with, and above it a failure would cost too much.
  constexpr double shortest = 4;
  constexpr double longest = 100000;
  double seconds = costs.generation / share;
  if (meanTimeBetweenFailures > 0) {
    const double ratio = costs.generation / (2 * meanTimeBetweenFailures);
    const double young = std::sqrt(2 * costs.generation * meanTimeBetweenFailures);
    seconds = ratio >= 1 ? meanTimeBetweenFailures
                         : young * (1 + std::sqrt(ratio) / 3 + ratio / 9) - costs.generation;
  }
  return static_cast<int>(std::clamp(std::round(seconds / costs.iteration), shortest, longest));
}

bool CostMeter::add(double seconds, bool partOfGeneration) {
  if (partOfGeneration) {
    pendingSeconds_ += seconds;
    ++pendingIterations_;
    return false;
  }
  costs_.iteration = medianWith(plain_, seconds, 7);
  if (pendingIterations_ == 0) return false;
  costs_.generation = medianWith(
      generations_, std::max(0.0, pendingSeconds_ - pendingIterations_ * costs_.iteration), 5);
  pendingSeconds_ = 0;
  pendingIterations_ = 0;
  return true;
}

}  // namespace ESR
