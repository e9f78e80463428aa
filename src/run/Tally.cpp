#include "Tally.hpp"

#include <algorithm>

#include "ExitStatus.hpp"

namespace ESR::Run {

template <class Predicate>
bool Tally::any(Predicate predicate) const {
  return std::any_of(ranks_.begin(), ranks_.end(), predicate);
}

void Tally::add(const Record& record) {
  using Evidence::Kind;
  const int subject = record.kind == Kind::Lost ? record.value : record.rank;
  if (subject < 0 || subject >= static_cast<int>(ranks_.size())) return;
  Rank& rank = ranks_[subject];
  switch (record.kind) {
    case Kind::Started:
      // A script may run several programs in turn, and the last one counts.
      rank = {};
      rank.process = record.value;
      break;
    case Kind::Joined:
      rank.joined = true;
      break;
    case Kind::Host:
      rank.host = record.word;
      break;
    case Kind::Stoppable:
      rank.stoppable = true;
      break;
    case Kind::Fragile:
      rank.fragile = true;
      break;
    case Kind::Spare:
      rank.spare = true;
      break;
    case Kind::Drafted:
      rank.drafted = true;
      break;
    case Kind::Lost:
      rank.lost = true;
      break;
    case Kind::Recovering:
    case Kind::Recovered:
      rank.recovering = record.kind == Kind::Recovering;
      rank.gaveUp = record.value != 0;
      break;
    case Kind::Finalizing:
      rank.finalizing = true;
      rank.recovering = false;
      if (record.value >= 0) rank.promised = record.value;
      break;
    case Kind::Exited:
      rank.exited = record.value;
      rank.recovering = rank.vanished = false;
      break;
  }
}

void Tally::noteVanished(bool (*exists)(int process)) {
  for (Rank& rank : ranks_) {
    if (rank.process != 0 && !rank.exited && !exists(rank.process)) rank.vanished = true;
  }
}

bool Tally::isEmpty() const {
  return !any([](const Rank& rank) { return rank.process != 0; });
}

bool Tally::promised() const {
  return any([](const Rank& rank) { return rank.promised.has_value(); });
}

bool Tally::recovering() const {
  return any([](const Rank& rank) { return rank.recovering && rank.needed(); });
}

// Without a failure MPI_Finalize returns, and the program may go on for as long as it likes. Once
// all have exited, what remains may be a script's next command.
bool Tally::waitingForFinalize() const {
  if (!any([](const Rank& rank) { return rank.finalizing && rank.running(); })) return false;
  if (promised()) return true;
  return any([](const Rank& rank) { return rank.lost || rank.vanished; }) &&
         !any([](const Rank& rank) { return rank.needed() && rank.running() && !rank.finalizing; });
}

bool Tally::diedDuringStart(std::size_t processes) const {
  const auto running = [](const Rank& rank) { return rank.process != 0 && rank.running(); };
  if (!any(running) || any([](const Rank& rank) { return rank.joined; })) return false;
  const std::size_t exited =
      std::count_if(ranks_.begin(), ranks_.end(), [](const Rank& rank) { return rank.exited; });
  return processes + exited < ranks_.size() || any([](const Rank& rank) { return rank.vanished; });
}

bool Tally::stoppable() const {
  return !any([](const Rank& rank) { return rank.running() && !rank.stoppable; });
}

bool Tally::brokenBeyondRepair() const {
  return any([](const Rank& rank) { return rank.fragile; }) &&
         any([](const Rank& rank) { return rank.vanished || rank.recovering; });
}

RanksByHost Tally::hosts() const {
  RanksByHost hosts;
  for (const Rank& rank : ranks_) {
    if (!rank.host.empty()) ++hosts[rank.host];
  }
  return hosts;
}

std::vector<int> Tally::runningProcesses() const {
  std::vector<int> processes;
  for (const Rank& rank : ranks_) {
    if (rank.process != 0 && rank.running()) {
      processes.push_back(rank.process);
    }
  }
  return processes;
}

Verdict Tally::verdict(std::optional<int> mpirunStatus) const {
  if (isEmpty()) {
    if (mpirunStatus.value_or(0) != 0) return {*mpirunStatus, "", false};
    return {ExitStatus::unrecoverable,
            "nothing shows that the program finished. Is it linked with ESR?", false};
  }

  int status = 0;
  std::vector<int> unfinished;
  for (std::size_t i = 0; i < ranks_.size(); ++i) {
    const Rank& rank = ranks_[i];
    status = std::max(status, rank.exited.value_or(rank.promised.value_or(0)));
    const bool stuckInFinalize = rank.finalizing && !mpirunStatus && !rank.vanished && !rank.gaveUp;
    if (rank.needed() && !rank.exited && !stuckInFinalize) {
      unfinished.push_back(static_cast<int>(i));
    }
  }
  // A promise is made once the ranks have agreed that the work is done, so it speaks for all.
  if (promised()) unfinished.clear();

  const bool lostProcesses = any([](const Rank& rank) { return !rank.exited; });
  if (status != 0) return {status, "", status == ExitStatus::unrecoverable && lostProcesses};
  if (!any([](const Rank& rank) { return rank.needed(); })) {
    return {ExitStatus::unrecoverable,
            "all the working ranks ended before the program had finished", true};
  }
  if (unfinished.empty()) return {};
  const std::string who = unfinished.size() == 1 ? "rank " + std::to_string(unfinished.front())
                                                 : std::to_string(unfinished.size()) + " of " +
                                                       std::to_string(ranks_.size()) + " ranks";
  return {ExitStatus::unrecoverable, who + " ended before the program had finished", true};
}

}  // namespace ESR::Run
