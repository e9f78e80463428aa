// Turns a rank that has shown no sign of life for the silence timeout into a dead one.
#pragma once

#include <list>

#include "HostVisit.hpp"
#include "SignRounds.hpp"
#include "Tally.hpp"

namespace ESR::Run {

class SilentRanks {
 public:
  // The options and the tally must outlive this.
  SilentRanks(const Options& options, const Tally& tally, std::string token);

  static long long millisecondsBetweenSigns(const Options& options);

  // Takes the records that the tally has taken.
  void hear(const Record& record);
  // Does not wait. Returns a verdict if silent ranks cannot be killed, so that the job must end.
  std::optional<Verdict> act(pid_t mpirun);
  // Of a standstill, the time that the ranks cannot have spent waiting for a silent one.
  double secondsWithoutExcuse(double secondsOfStandstill) const;

 private:
  struct Visit {
    Visit(std::string where, std::vector<int> silent)
        : host(std::move(where)), ranks(std::move(silent)) {}

    std::string host;
    std::vector<int> ranks;
    std::optional<HostVisit> visit;
    double began = 0;
  };

  void review(pid_t mpirun);
  bool isSilent(int rank) const;
  bool isThisMachine(const std::string& host) const;
  void report(int rank, const std::string& consequence) const;
  void noteKilled(int rank);
  // Returns whether it is over.
  bool advance(Visit& visit);
  Verdict endForUnanswered() const;

  const Options& options_;
  const Tally& tally_;
  std::string token_;
  SignRounds rounds_;
  long long reviewed_ = 0;  // the round
  bool overdue_ = false;    // some rank has missed two signs
  double lastKill_ = 0;
  bool killedOneAtTheStart_ = false;
  std::list<Visit> visits_;
  std::set<std::string> unanswered_;  // hosts
  std::set<int> debugged_;
};

}  // namespace ESR::Run
