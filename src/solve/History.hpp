// The residuals of a solve, and where ranks died, for --plot.
#pragma once

#include "ESR_Observer.hpp"
#include "comm/Roster.hpp"
#include "io/Plot.hpp"

namespace ESR {

// Every rank records it, as any may be the one that is left to draw it.
class History final : public Observer {
 public:
  void started(const Progress& progress) override { iterated(progress); }
  void iterated(const Progress& progress) override {
    residuals_.points.push_back({static_cast<double>(progress.iteration), progress.residual});
  }
  void recovered(const Progress& progress, const Recovery& recovery) override {
    marks_.push_back(
        {static_cast<double>(recovery.iteration), listRanks(recovery.failedRanks) + " died"});
    iterated(progress);
  }

  void draw(std::ostream& out) const {
    drawLines(out, {"Residual history", "iteration", "scaled residual norm"}, {residuals_}, marks_);
  }

 private:
  Line residuals_;
  std::vector<Mark> marks_;
};

}  // namespace ESR
