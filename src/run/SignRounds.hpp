// How many signs of life each rank has missed, counted in those of the others. So the count stands
// still while the whole job does, or while mpirun passes nothing on.
#pragma once

#include <algorithm>
#include <climits>
#include <vector>

namespace ESR::Run {

class SignRounds {
 public:
  SignRounds(int ranks, double period) : period_(period), lastRoundOf_(ranks) {}

  // A round ends when a rank is heard in it again, unless its signs were held up and come at once.
  void hear(int rank, double now) {
    if (lastRoundOf_[rank] == round_ && now - began_ >= period_ / 2) beginRound(now);
    excuse(rank);
  }
  // For when too few ranks are left to count on their signs.
  void followClock(double now) {
    if (now - began_ >= period_) beginRound(now);
  }
  void excuse(int rank) { lastRoundOf_[rank] = round_; }
  // Until it is heard or excused.
  void ignore(int rank) { lastRoundOf_[rank] = LLONG_MAX; }

  long long round() const { return round_; }
  long long missedBy(int rank) const { return std::max(round_ - 1 - lastRoundOf_[rank], 0LL); }

 private:
  void beginRound(double now) {
    ++round_;
    began_ = now;
  }

  double period_;
  long long round_ = 1;
  double began_ = 0;
  std::vector<long long> lastRoundOf_;
};

}  // namespace ESR::Run
