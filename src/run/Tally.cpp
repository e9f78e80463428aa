#include "Tally.hpp"

#include <algorithm>
#include <cstdlib>
#include <regex>

#include "ExitStatus.hpp"

namespace ESR::Run {

namespace {

// Open MPI aborts with these when a failure meets MPI_ERRORS_ARE_FATAL: its own codes for a dead
// rank or a revoked communicator, and PMIx's negative ones.
bool meansFailure(int code) {
  return (code >= 74 && code <= 77) || code < -1;
}

int subjectOf(const Record& record) {
  if (record.kind == Evidence::Kind::Ended)
    return static_cast<int>(std::strtol(record.word.c_str(), nullptr, 10));
  return record.kind == Evidence::Kind::Lost ? record.value : record.rank;
}

}  // namespace

std::optional<int> abortReported(const std::string& errors) {
  static const std::regex report(R"([Ee]rrorcode:? (-?\d{1,9}))");
  const std::size_t at = errors.rfind("MPI_ABORT was invoked");
  if (at == std::string::npos) return std::nullopt;
  const std::string message = errors.substr(at, 512);
  std::smatch match;
  if (!std::regex_search(message, match, report)) return std::nullopt;
  return std::stoi(match[1]);
}

template <class Predicate>
bool Tally::any(Predicate predicate) const {
  return std::any_of(ranks_.begin(), ranks_.end(), predicate);
}

bool Tally::add(const Record& record) {
  using Evidence::Kind;
  const int subject = subjectOf(record);
  if (subject < 0 || subject >= static_cast<int>(ranks_.size())) return false;
  Rank& rank = ranks_[subject];
  if (record.kind == Kind::Alive) return record.value == rank.process;
  if (record.kind == Kind::Started && rank.joined && !rank.exited) {
    ++rank.children;
    return false;
  }
  if (record.kind == Kind::Exited && rank.children > 0 && record.word == Evidence::beforeMpi) {
    --rank.children;
    return false;
  }
  if (record.kind == Kind::SawDeath && !abort_ &&
      !any([](const Rank& each) { return each.quit.has_value(); }))
    deathCameFirst_ = true;
  if (record.kind == Kind::Aborted && !abort_) abort_ = record;
  note(rank, record);
  return true;
}

void Tally::note(Rank& rank, const Record& record) {
  using Evidence::Kind;
  switch (record.kind) {
    case Kind::Started:
      // A script may run several programs in turn, and the last one counts.
      rank = {};
      rank.process = record.value;
      break;
    case Kind::Joined:
      rank.joined = true;
      break;
    case Kind::Gathering:
      rank.gathering = record.value != 0;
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
    case Kind::Released:
      rank.released = true;
      break;
    case Kind::Lost:
      rank.lost = true;
      break;
    case Kind::Recovering:
    case Kind::Recovered:
      rank.recovering = record.kind == Kind::Recovering;
      rank.gaveUp = record.value != 0;
      break;
    case Kind::Working:
      rank.run = record.value;
      rank.done = rank.first = false;
      break;
    case Kind::Done:
      rank.done = true;
      rank.first = record.value != 0;
      break;
    case Kind::Finalizing:
      rank.finalizing = true;
      rank.recovering = false;
      if (record.value >= 0) rank.promised = record.value;
      break;
    case Kind::Quit:
      rank.quit = record.value;
      break;
    case Kind::Alive:
    case Kind::SawDeath:
    case Kind::Aborted:
      break;
    case Kind::Ended:
      rank.ended = record.value;
      break;
    case Kind::Exited:
      rank.exited = record.value;
      rank.beforeMpi = record.word == Evidence::beforeMpi;
      rank.recovering = rank.vanished = false;
      break;
  }
}

void Tally::noteVanished(int rank) {
  if (!ranks_.at(rank).exited) ranks_[rank].vanished = true;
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

bool Tally::diedDuringStart(std::size_t processes, bool initFailed) const {
  const auto running = [](const Rank& rank) { return rank.process != 0 && rank.running(); };
  const bool started = initFailed ? !any([](const Rank& rank) { return !rank.joined; })
                                  : any([](const Rank& rank) { return rank.joined; });
  const bool gathering = any([](const Rank& rank) { return rank.gathering && rank.running(); });
  if (!any(running) || (started && !gathering)) return false;
  const std::size_t exited = std::count_if(ranks_.begin(), ranks_.end(), [](const Rank& rank) {
    return rank.exited && (*rank.exited == 0 || !rank.beforeMpi);
  });
  return processes + exited < ranks_.size() || any([](const Rank& rank) { return rank.vanished; });
}

bool Tally::stoppable() const {
  return !any([](const Rank& rank) { return rank.running() && !rank.stoppable; });
}

bool Tally::brokenBeyondRepair() const {
  return any([](const Rank& rank) { return rank.fragile; }) &&
         any([](const Rank& rank) { return rank.vanished || rank.recovering; });
}

bool Tally::mostHaveEnded() const {
  int lead = 0;
  for (const Rank& rank : ranks_)
    lead += rank.running() ? -1 : rank.exited || rank.needed() ? 1 : 0;
  return lead >= 0;
}

RanksByHost Tally::hosts() const {
  RanksByHost hosts;
  for (const Rank& rank : ranks_) {
    if (!rank.host.empty()) ++hosts[rank.host];
  }
  return hosts;
}

// A code of 0 cannot stand, since the program has not finished.
Verdict Tally::endedBy(const std::string& cause, int code) const {
  const int status = (code & 0xff) != 0 ? code & 0xff : ExitStatus::unrecoverable;
  // It is how a program passes on an UnrecoverableFailure.
  const bool gaveUp = code == ExitStatus::unrecoverable &&
                      (deathCameFirst_ || any([](const Rank& rank) { return rank.lost; }));
  return {status, cause + "; ending the job", gaveUp};
}

std::optional<Verdict> Tally::endingByExit() const {
  // It is no fault if none calls MPI_Finalize, and none misses another.
  const bool othersGoOn = abort_ || any([](const Rank& rank) {
                            return rank.needed() && (rank.finalizing || rank.recovering);
                          });
  for (std::size_t i = 0; i < ranks_.size(); ++i) {
    const Rank& rank = ranks_[i];
    const bool silent = !rank.exited && !rank.finalizing && !abort_;
    const std::optional<int> status = rank.quit ? rank.quit : silent ? rank.ended : std::nullopt;
    const bool harmless = rank.needed() ? !othersGoOn : rank.released;
    if (!status || (*status == 0 && harmless)) continue;
    return endedBy("rank " + std::to_string(i) + " exited with status " + std::to_string(*status) +
                       " before MPI_Finalize",
                   *status);
  }
  return std::nullopt;
}

std::optional<Verdict> Tally::ending(std::optional<int> reportedAbort, int mpirunStatus) const {
  if (promised()) return std::nullopt;
  const std::string who = abort_ && !abort_->word.empty() ? "rank " + abort_->word : "a rank";
  // The words alone could be the program's. Before any rank listens, they are all that there is.
  if (reportedAbort &&
      (abort_ || mpirunStatus != 0 || !any([](const Rank& rank) { return rank.joined; })))
    return endedBy(who + " called MPI_Abort", *reportedAbort);
  if (std::optional<Verdict> verdict = endingByExit()) return verdict;

  int worstExit = 0;
  for (const Rank& rank : ranks_) worstExit = std::max(worstExit, rank.exited.value_or(0));
  if (abort_ && worstExit != 0) return endedBy("a rank has exited that others needed", worstExit);
  if (abort_ && meansFailure(abort_->value)) {
    return Verdict{ExitStatus::unrecoverable,
                   "a failure came where MPI's errors are fatal; ending the job", true};
  }
  if (abort_)
    return endedBy(who + " aborted with code " + std::to_string(abort_->value), abort_->value);
  // mpirun has 1 for its own troubles, and over 127 for a signal.
  if (!isEmpty() && worstExit == 0 && mpirunStatus > 1 && mpirunStatus < 128 &&
      !meansFailure(mpirunStatus))
    return endedBy("a rank ended with status " + std::to_string(mpirunStatus), mpirunStatus);
  return std::nullopt;
}

// The first rank commonly has results to write after run(), so it must have come further.
bool Tally::diedAfterTheWork(const Rank& rank) const {
  const auto finished = [](const Rank& each) {
    return each.needed() && (each.exited || (each.finalizing && !each.vanished));
  };
  if (!any(finished) || any([&](const Rank& each) { return finished(each) && !each.done; }))
    return false;
  return (rank.done && rank.finalizing) || any([&](const Rank& each) {
           return &each != &rank && each.needed() && each.first && rank.run && each.run == rank.run;
         });
}

Verdict Tally::verdict(std::optional<int> mpirunStatus) const {
  if (isEmpty()) {
    if (mpirunStatus.value_or(0) != 0) return {*mpirunStatus, "", false};
    return {ExitStatus::unrecoverable,
            "nothing shows that the program finished. Is it linked with ESR?", false};
  }

  int status = 0;
  std::vector<int> unfinished;
  std::vector<int> late;
  for (std::size_t i = 0; i < ranks_.size(); ++i) {
    const Rank& rank = ranks_[i];
    status = std::max(status, rank.exited.value_or(rank.promised.value_or(0)));
    const bool stuckInFinalize = rank.finalizing && !mpirunStatus && !rank.vanished && !rank.gaveUp;
    if (!rank.needed() || rank.exited || stuckInFinalize) continue;
    (!rank.gaveUp && diedAfterTheWork(rank) ? late : unfinished).push_back(static_cast<int>(i));
  }
  // A promise is made once the ranks have agreed that the work is done, so it speaks for all.
  if (promised()) unfinished.clear();

  const bool lostProcesses = any([](const Rank& rank) { return !rank.exited; });
  if (status != 0) return {status, "", status == ExitStatus::unrecoverable && lostProcesses};
  if (!any([](const Rank& rank) { return rank.needed(); })) {
    return {ExitStatus::unrecoverable,
            "all the working ranks ended before the program had finished", true};
  }
  const auto who = [&](const std::vector<int>& some) {
    return some.size() == 1
               ? "rank " + std::to_string(some.front())
               : std::to_string(some.size()) + " of " + std::to_string(ranks_.size()) + " ranks";
  };
  if (unfinished.empty() && (late.empty() || promised())) return {};
  if (unfinished.empty()) return {0, who(late) + " died after Context::run() had ended"};
  const bool oneQuit = any([](const Rank& rank) { return rank.quit && !rank.released; });
  return {ExitStatus::unrecoverable, who(unfinished) + " ended before the program had finished",
          !oneQuit};
}

}  // namespace ESR::Run
