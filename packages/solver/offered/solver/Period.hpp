// What protection costs, as a rank measures it, and the period that follows from that.
#pragma once

#include <deque>

namespace ESR {

// In seconds.
struct Costs {
  double iteration = 0;
  double generation = 0;  // on top of the iterations that it overlaps
};

// The period at which generations take 3% of the run, or with a mean time between failures the one
// that wastes least by Young's formula with Daly's higher terms.
int bestPeriod(const Costs& costs, double meanTimeBetweenFailures);

class CostMeter {
 public:
  // Takes each iteration's time in turn. Returns true if it is the first after a generation.
  bool add(double seconds, bool partOfGeneration);
  // Zero until both have been seen.
  Costs costs() const { return costs_; }

 private:
  std::deque<double> plain_;  // the last few
  std::deque<double> generations_;
  double pendingSeconds_ = 0;
  int pendingIterations_ = 0;
  Costs costs_;
};

}  // namespace ESR
