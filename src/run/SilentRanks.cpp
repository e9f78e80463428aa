#include "SilentRanks.hpp"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <iostream>
#include <sstream>
#include <utility>

#include "AwakeClock.hpp"
#include "ExitStatus.hpp"
#include "Machine.hpp"
#include "Processes.hpp"

namespace ESR::Run {
namespace {

constexpr double longestVisit = 60;  // seconds

}  // namespace

SilentRanks::SilentRanks(const Options& options, const Tally& tally, std::string token)
    : options_(options),
      tally_(tally),
      token_(std::move(token)),
      rounds_(options.ranks, options.silenceTimeout / Evidence::lifeSignsInTimeout) {}

long long SilentRanks::millisecondsBetweenSigns(const Options& options) {
  constexpr double aYear = 3.2e7;
  return std::llround(1000 * std::min(options.silenceTimeout, aYear) /
                      Evidence::lifeSignsInTimeout);
}

void SilentRanks::hear(const Record& record) {
  if (record.kind == Evidence::Kind::Started) rounds_.excuse(record.rank);
  if (record.kind == Evidence::Kind::Alive) rounds_.hear(record.rank, secondsAwake());
}

std::optional<Verdict> SilentRanks::act(pid_t mpirun) {
  if (options_.silenceTimeout == 0) return std::nullopt;
  if (tally_.mostHaveEnded()) rounds_.followClock(secondsAwake());
  if (visits_.empty() && std::exchange(reviewed_, rounds_.round()) != rounds_.round())
    review(mpirun);
  constexpr int mostAtOnce = 32;
  int running = 0;
  visits_.remove_if([&](Visit& visit) { return ++running <= mostAtOnce && advance(visit); });
  if (!visits_.empty()) return std::nullopt;
  if (!unanswered_.empty()) return endForUnanswered();
  // MPI may never report that death.
  if (!killedOneAtTheStart_) return std::nullopt;
  return Verdict{ExitStatus::unrecoverable, "a rank fell silent while the job was starting", true};
}

void SilentRanks::review(pid_t mpirun) {
  // Before the library is loaded and after its exit handler, only /proc shows that one is stopped.
  const std::multimap<int, Process> stopped = findStoppedRanks(mpirun);
  std::map<std::string, std::vector<int>> silentOnHost;
  overdue_ = false;
  for (int rank = 0; rank < options_.ranks; ++rank) {
    const bool givesSigns = tally_.isRunning(rank);
    if (!givesSigns && stopped.count(rank) == 0) rounds_.excuse(rank);
    overdue_ = overdue_ || rounds_.missedBy(rank) > 1;
    if (!isSilent(rank)) continue;
    if (givesSigns) {
      silentOnHost[tally_.hostOf(rank)].push_back(rank);
      continue;
    }
    noteKilled(rank);
    for (auto [each, end] = stopped.equal_range(rank); each != end; ++each)
      each->second.signal(SIGKILL);
    rounds_.excuse(rank);
  }
  // A frozen host's ranks gave their last signs in two rounds, and one visit should find them all.
  for (int rank = 0; rank < options_.ranks; ++rank) {
    if (tally_.isRunning(rank) && rounds_.missedBy(rank) == Evidence::lifeSignsInTimeout - 1)
      silentOnHost.erase(tally_.hostOf(rank));
  }
  for (auto& [host, ranks] : silentOnHost) visits_.emplace_back(host, std::move(ranks));
}

bool SilentRanks::isSilent(int rank) const {
  return rounds_.missedBy(rank) >= Evidence::lifeSignsInTimeout;
}

bool SilentRanks::isThisMachine(const std::string& host) const {
  return host == nameOfThisMachine() || runsOnThisMachine(options_);
}

void SilentRanks::report(int rank, const std::string& consequence) const {
  const std::string& host = tally_.hostOf(rank);
  std::ostringstream line;
  line << "esr-run: rank " << rank << (host.empty() ? "" : " on " + host)
       << " has shown no sign of life for " << options_.silenceTimeout
       << " seconds (--silence-timeout), and " << consequence << '\n';
  std::cerr << line.str();
}

void SilentRanks::noteKilled(int rank) {
  report(rank, "is killed");
  lastKill_ = secondsAwake();
  killedOneAtTheStart_ = killedOneAtTheStart_ || tally_.isStarting(rank);
}

double SilentRanks::secondsWithoutExcuse(double secondsOfStandstill) const {
  const double toGiveUp = 1.2 * options_.silenceTimeout + longestVisit;
  return std::min(secondsOfStandstill - (overdue_ || !visits_.empty() ? toGiveUp : 0),
                  secondsSince(lastKill_));
}

bool SilentRanks::advance(Visit& visit) {
  if (!visit.visit) {
    visit.visit.emplace(options_, token_, isThisMachine(visit.host) ? "" : visit.host, visit.ranks);
    visit.began = secondsAwake();
  }
  const std::optional<HostVisit::Findings> findings = visit.visit->findings();
  const double patience = std::clamp(options_.silenceTimeout, 5.0, longestVisit);
  if (!visit.visit->hasEnded() && secondsSince(visit.began) < patience) return false;
  bool unanswered = false;
  for (const int rank : visit.ranks) {
    if (!findings) {
      if (!isSilent(rank)) continue;
      report(rank, "cannot be killed");
      unanswered = true;
    } else if (findings->debugged.count(rank) != 0) {
      if (debugged_.insert(rank).second) report(rank, "is left to its debugger");
      rounds_.excuse(rank);
    } else {
      if (findings->killed.count(rank) != 0) noteKilled(rank);
      rounds_.ignore(rank);
    }
  }
  if (unanswered) unanswered_.insert(visit.host);
  return true;
}

// A host on which a rank still gives signs is not lost.
Verdict SilentRanks::endForUnanswered() const {
  std::set<std::string> lost = unanswered_;
  for (int rank = 0; rank < options_.ranks; ++rank) {
    if (tally_.isRunning(rank) && !isSilent(rank)) lost.erase(tally_.hostOf(rank));
  }
  Verdict verdict{ExitStatus::unrecoverable, "a silent rank's host does not answer; ending the job",
                  true};
  verdict.leftFrozenRanks = true;
  std::copy_if(lost.begin(), lost.end(), std::back_inserter(verdict.lostHosts),
               [&](const std::string& host) { return !isThisMachine(host); });
  return verdict;
}

}  // namespace ESR::Run
