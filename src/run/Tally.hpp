// What the records show of one launch, and the exit status that follows from it.
#pragma once

#include <optional>

#include "RecordFilter.hpp"

namespace ESR::Run {

struct Verdict {
  int status = 0;
  std::string explanation;
  bool worthRestarting = false;
};

class Tally {
 public:
  explicit Tally(int ranks) : ranks_(ranks) {}

  void add(const Record& record);
  // Where esr-run can see the processes themselves: notes those that have gone without a word.
  void noteVanished(bool (*exists)(int process));

  // Whether the job waits for a recovery.
  bool recovering() const;
  // Whether all that is left is to shut down, in which MPI may hang.
  bool onlyShutdownRemains() const;
  // Whether a rank has died while others have yet to come out of MPI_Init.
  bool diedDuringStart() const;
  // The ids of the processes that are still running, as far as is known.
  std::vector<int> runningProcesses() const;

  // `mpirunStatus` is empty if esr-run ended a job of which only the shutdown remained.
  Verdict verdict(std::optional<int> mpirunStatus) const;

 private:
  struct Rank {
    int process = 0;
    bool joined = false;
    bool spare = false;
    bool drafted = false;
    bool lost = false;
    bool vanished = false;
    bool recovering = false;
    bool finalizing = false;
    std::optional<int> promised;
    std::optional<int> exited;

    bool needed() const { return !lost && (!spare || drafted); }
  };

  template <class Predicate>
  bool any(Predicate predicate) const;

  std::vector<Rank> ranks_;
};

}  // namespace ESR::Run
