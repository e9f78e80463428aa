// What the records show of one launch, and the exit status that follows from it.
#pragma once

#include <optional>

#include "Hosts.hpp"
#include "RecordFilter.hpp"

namespace ESR::Run {

struct Verdict {
  int status = 0;
  std::string explanation;
  bool worthRestarting = false;
  RanksByHost hosts = {};
  std::vector<std::string> lostHosts = {};
  bool leftFrozenRanks = false;
  bool began = true;  // false if mpirun could not start the job
};

// The code in mpirun's message about a call of MPI_Abort.
std::optional<int> abortReported(const std::string& errors);

class Tally {
 public:
  explicit Tally(int ranks) : ranks_(ranks) {}

  // Returns false for the record of a program that a rank has started, which does not count.
  bool add(const Record& record);
  // Where esr-run can see the processes themselves: notes those that have gone without a word.
  void noteVanished(int rank);

  // Whether no rank has sent anything.
  bool isEmpty() const;
  // Whether the program has announced its exit status.
  bool promised() const;
  // Whether the job waits for a recovery.
  bool recovering() const;
  // Whether all that is left is MPI_Finalize, in which MPI may hang.
  bool waitingForFinalize() const;
  // Whether a rank has died before any made a Job, which may leave the others waiting for ever.
  // `processes` is how many mpirun has running. If MPI has said that `initFailed`, some may have
  // got through it, and wait for one that has not.
  bool diedDuringStart(std::size_t processes, bool initFailed = false) const;
  // Whether the ranks answer a signal by saving their work.
  bool stoppable() const;
  // Whether a rank has died in a job that would hang rather than recover.
  bool brokenBeyondRepair() const;
  RanksByHost hosts() const;
  // Empty until the rank has started.
  const std::string& hostOf(int rank) const { return ranks_[rank].host; }
  // Whether it has loaded the library, and is not known to have ended.
  bool isRunning(int rank) const { return ranks_[rank].process != 0 && ranks_[rank].running(); }
  bool isStarting(int rank) const { return !ranks_[rank].joined && !ranks_[rank].exited; }
  // Whether those that have exited, or have died and are still missed, are at least as many as
  // those that may be running.
  bool mostHaveEnded() const;

  // If a rank has ended the job of its own will, or by a fatal error. Where the records do not show
  // that, mpirun's message or its status may.
  std::optional<Verdict> ending(std::optional<int> reportedAbort = {}, int mpirunStatus = 0) const;

  // `mpirunStatus` is empty if esr-run ended a job that was waiting for MPI_Finalize.
  Verdict verdict(std::optional<int> mpirunStatus) const;

 private:
  struct Rank {
    int process = 0;
    std::string host;
    bool stoppable = false;
    bool fragile = false;
    bool joined = false;
    bool gathering = false;
    bool spare = false;
    bool drafted = false;
    bool released = false;
    bool lost = false;
    bool vanished = false;
    bool recovering = false;
    bool gaveUp = false;  // its last recovery ended in an exception
    bool done = false;    // its last run() was a Context's, and has ended
    bool first = false;   // of the working ranks then
    bool finalizing = false;
    std::optional<int> run;  // the last that it has begun
    std::optional<int> promised;
    std::optional<int> exited;
    std::optional<int> quit;   // the status with which it left MPI unfinalized
    std::optional<int> ended;  // the status that mpirun has seen
    int children = 0;          // running programs that it has started, and that use the library
    bool beforeMpi = false;    // it exited before MPI_Init

    bool running() const { return !exited && !vanished && !lost; }
    bool needed() const { return !lost && (!spare || drafted); }
  };

  template <class Predicate>
  bool any(Predicate predicate) const;

  bool diedAfterTheWork(const Rank& rank) const;
  std::optional<Verdict> endingByExit() const;
  Verdict endedBy(const std::string& cause, int code) const;

  static void note(Rank& rank, const Record& record);

  std::vector<Rank> ranks_;
  bool deathCameFirst_ = false;  // before any rank ended of its own will
  std::optional<Record> abort_;  // the first
};

}  // namespace ESR::Run
