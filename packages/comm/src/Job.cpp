// The recovery loop.
//
// One rule keeps the ranks in step. Whatever a rank is doing when it notices a failure, it revokes
// and then votes "no" in exactly one agreement, unless an agreement is how it noticed. That vote
// meets the next agreement of every other survivor, be it a confirm() or their own "no", so all
// leave the broken communicator at the same point. Every other vote says what kind of place it is
// cast from, so that ranks which have parted ways find out in the same agreement.
#include "ESR_Job.hpp"

#include <climits>
#include <cstdio>
#include <exception>
#include <string>
#include <thread>
#include <utility>

#include "DeathLog.hpp"
#include "Endings.hpp"
#include "comm/Ballot.hpp"
#include "comm/Collectives.hpp"
#include "comm/Communicators.hpp"
#include "comm/Evidence.hpp"
#include "comm/Hash.hpp"
#include "comm/Roster.hpp"
#include "comm/Ulfm.hpp"

namespace ESR {
namespace {

// How one call of the work ended on this rank.
struct Attempt {
  std::exception_ptr error;
  std::string localError;    // for the other ranks, who may know nothing of `error`
  bool maybeShared = false;  // all ranks may have thrown it, so nothing is revoked at once
  bool echo = false;         // MPI or an agreement had reported a failure before
};

// What the survivors tell each other once they can communicate again.
struct News {
  int activity = -1;       // -1 if only spares are left
  long long outerRun = 0;  // which of the outermost calls of run() they are in
  std::string localError;
  bool echo = false;
  bool allHaveErrors = true;  // every worker has an Error of its own to throw
  int fruitless = INT_MAX;    // attempts in a row before this one in which nobody has died
};

}  // namespace

class Job::Impl : public Communicators {
 public:
  Impl(MPI_Comm parentComm, int spares, int servers, Service service)
      : Communicators(parentComm, spares, servers),
        serversAtLaunch(servers),
        service_(std::move(service)) {
    if (waiting()) Evidence::record(Evidence::Kind::Spare);
  }

  ~Impl() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized != 0 || released || setAside == 0) return;
    try {
      if (!waiting() && !joining) {
        leave();
      } else if (standBy()) {
        endJob("ESR: a spare was drafted, but never made the call of run() that needs it");
      }
    } catch (...) {  // NOLINT(bugprone-empty-catch): the job is ending anyway.
    }
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  bool run(const std::function<void()>& work, int activity) {
    const bool nested = insideScope();
    if (!nested) ++outerRuns;
    if (!nested) Evidence::record(Evidence::Kind::Working, markOfRun());
    if (released || (waiting() && !standBy())) {
      if (deferred_) std::rethrow_exception(std::exchange(deferred_, nullptr));
      return false;
    }
    // A spare waits in its first call, and may be drafted into a later one.
    if (outerRuns < outerRunToJoin) return false;
    // Either all enter the nested loop or none does. A drafted spare joins those that have.
    if (nested && joining != activity) confirm();
    if (joining == activity) joining.reset();

    const Scope scope(*this);
    if (!nested) openBallot();
    const std::exception_ptr error = workUntilItEnds(work, activity, nested);
    if (!nested) ballot_.reset();
    lastRunThrew_ = error != nullptr;
    if (error) std::rethrow_exception(error);
    return true;
  }

  void confirm() {
    if (broken || failureSeen) throw ProcessFailure();
    if (Ulfm::vote(*ballots, Vote::GoOn).allAre(Vote::GoOn)) return;
    broken = true;
    throw ProcessFailure();
  }

  int serversAtLaunch;
  std::optional<int> joining;
  Observer* observer = nullptr;
  Service serviceOfSpare;
  DeathLog deaths;
  std::string restartNote = "run() starts again";

 private:
  // Returns null on all the working ranks, or on all of them an exception.
  std::exception_ptr workUntilItEnds(const std::function<void()>& work, int activity, bool nested) {
    for (int fruitless = 0;;) {
      if (!joining && !restartNote.empty()) deaths.print(*this, restartNote);
      const std::size_t livingAtStart = living.size();
      const Attempt attempt = tryOnce(work);
      const bool votes = !attempt.echo && (!attempt.error || attempt.maybeShared);
      if (votes && allEndedAlike(attempt)) {
        if (epoch > 0) Evidence::record(Evidence::Kind::Recovered, attempt.error ? 1 : 0);
        return attempt.error;
      }

      const std::size_t livingBeforeRepair = living.size();
      // A spare that was drafted during the attempt has not seen that death.
      if (livingBeforeRepair < livingAtStart) fruitless = -1;
      const News news = repair(
          {activity, outerRuns, attempt.localError, attempt.echo, attempt.maybeShared, fruitless},
          votes);
      openBallot();
      const bool died = living.size() < livingBeforeRepair;
      fruitless = died ? 0 : std::min(news.fruitless, 2) + 1;
      // A spare has left the inner loop that drafted it, and the others are in one around that.
      const bool othersAreNested = !nested && news.activity != activity;
      if (othersAreNested && (died || news.localError.empty())) joining = news.activity;
      // After a death, an exception is most likely its echo. A real one will come again.
      if (died || othersAreNested) continue;
      if (!news.localError.empty()) {
        Evidence::record(Evidence::Kind::Recovered, 1);
        deferred_ = nullptr;
        const bool mine = news.allHaveErrors || (attempt.localError == news.localError && !nested);
        return mine ? attempt.error : std::make_exception_ptr(Error(news.localError));
      }
      if (fruitless == 3) {
        return std::make_exception_ptr(
            Error("ESR: MPI keeps reporting a failure although no rank dies. Is an object from "
                  "before the last failure still in use, or do the ranks make different calls?"));
      }
    }
  }

  Attempt tryOnce(const std::function<void()>& work) {
    Attempt attempt;
    try {
      if (deferred_ && !joining) std::rethrow_exception(std::exchange(deferred_, nullptr));
      work();
    } catch (const ProcessFailure&) {
      attempt.error = std::current_exception();
    } catch (const Error&) {
      attempt = {std::current_exception(), failureSeen || broken ? "" : describeCurrent(), true};
    } catch (...) {
      attempt = {std::current_exception(), describeCurrent()};
    }
    attempt.echo = failureSeen || broken;
    // Without ULFM there is nothing to revoke, so every exception is put to the vote.
    if (attempt.error && !attempt.echo && !Ulfm::enabled()) attempt.maybeShared = true;
    return attempt;
  }

  bool allEndedAlike(const Attempt& attempt) {
    if (!attempt.error) return Ulfm::vote(*ballots, Vote::Finished).allAre(Vote::Finished);
    const auto interrupt = [&] { interruptOthers(attempt.localError); };
    return ballot_->cast(Vote::Threw, interrupt).allAre(Vote::Threw) &&
           ballot_->settle(!Ulfm::isRevoked(*library));
  }

  // The same on all ranks of this call, and unlike that of another Job's in the same launch.
  int markOfRun() const {
    std::uint64_t mark = outerRuns;
    for (const Identity& each : identities) mark = scramble(mark + each.worldRank);
    return static_cast<int>(mark % INT_MAX);
  }

  void openBallot() { ballot_.emplace(ballots, outerRuns).listen(); }

  void interruptOthers(const std::string& reason) {
    if (Ulfm::enabled()) return abandon();
    endJob(reason + "\nESR: without ULFM the other ranks cannot be interrupted, so the job ends");
  }

  void endJob(const std::string& reason) const {
    std::fputs((reason + '\n').c_str(), stderr);
    MPI_Abort(*everyone, 3);
  }

  // The other workers may have gone on to another run(), where they would wait for this one.
  void leave() {
    const std::string reason = describe("the Job was destroyed while other ranks were using it");
    const bool maybeAlone = std::uncaught_exceptions() > 0 && !lastRunThrew_;
    for (const Scope scope(*this);;) {
      Ballot ballot(ballots, outerRuns + 1);
      const Ulfm::Votes votes =
          ballot.cast(Vote::Leaving, [&] { interruptOthers(reason); }, maybeAlone);
      if (votes.allAre(Vote::Leaving)) ballot.settle(true);
      if (votes.bits == Vote::Leaving) break;
      const std::size_t livingBeforeRepair = living.size();
      const long long theirRun = repair({0, outerRuns, reason, false, false}, true).outerRun;
      // After a death they do not throw, but stay in that run.
      outerRuns = living.size() < livingBeforeRepair ? theirRun - 1 : theirRun;
    }
    Ulfm::agreeAtLeisure(*everyone, true);
  }

  // The other ranks count on this one to finish the repair, so an exception must wait.
  void tell(Step step) {
    try {
      if (observer != nullptr) observer->entered(step);
    } catch (...) {
      if (!deferred_) deferred_ = std::current_exception();
    }
  }

  void enter(Step step) {
    Evidence::record(Evidence::Kind::Recovering);
    tell(step);
  }

  std::string describe(const char* error) const {
    return "ESR: on rank " + std::to_string(launchRank) + ": " + error;
  }

  std::string describeCurrent() const try { throw; } catch (const std::exception& error) {
    return describe(error.what());
  } catch (...) {
    return describe("an unknown exception");
  }

  News repair(const News& mine, bool hasVoted) {
    enter(Step::Revoke);
    abandon();
    enter(Step::Agree);
    if (!hasVoted && !broken) Ulfm::vote(*ballots, Vote::No);
    if (setAside > 0) Ulfm::agreeAtLeisure(*everyone, false);
    return regroup(mine);
  }

  // Spares vote "yes" and wait. The workers vote "no" to summon them and "yes" when they have
  // finished, so "yes" also means that no worker is left.
  bool standBy() {
    tell(Step::Standby);
    while (waiting()) {
      const bool serving = indexOf(roster.serving, launchRank) >= 0;
      const auto meanwhile = [&] { return serving ? serve() : serveAsSpare(); };
      if (Ulfm::agreeAtLeisure(*everyone, true, meanwhile).allSaidYes) return release();
      const std::size_t livingBefore = living.size();
      const std::string error = std::exchange(serviceError_, {});
      const News news = regroup({-1, 0, error});
      // The workers take it for the echo of that death, and go on.
      if (!error.empty() && living.size() < livingBefore) deferred_ = nullptr;
      if (news.activity < 0) return release();
      if (waiting()) continue;
      joining = news.activity;
      outerRunToJoin = news.outerRun;
    }
    Evidence::record(Evidence::Kind::Drafted);
    return true;
  }

  bool release() {
    released = true;
    Evidence::record(Evidence::Kind::Released);
    return false;
  }

  // A server that meets a failure leaves it to the workers, whose next message will fail.
  bool serve() {
    try {
      return !Ulfm::isRevoked(*everyone) && service_(*everyone);
    } catch (const ProcessFailure&) {  // NOLINT(bugprone-empty-catch)
    } catch (...) {
      serviceError_ = describeCurrent();
      deferred_ = std::current_exception();
      if (!Ulfm::enabled()) interruptOthers(serviceError_);
    }
    Ulfm::revoke(*everyone);
    return false;
  }

  // Nobody regroups for the death of another spare, so this one must not revoke for it.
  bool serveAsSpare() const {
    try {
      if (serviceOfSpare && !Ulfm::isRevoked(*everyone) && serviceOfSpare(*everyone)) return true;
    } catch (const ProcessFailure&) {  // NOLINT(bugprone-empty-catch)
    }
    std::this_thread::sleep_for(std::chrono::microseconds(450));
    return false;
  }

  News regroup(const News& mine) {
    News news;
    const std::size_t lostBefore = roster.lost.size();
    do {
      enter(Step::Shrink);
      shrink();
      Endings::followAnyThatLeft();
      enter(Step::Regroup);
    } while (!form([&] {
      deaths.update(*this);
      news.activity = static_cast<int>(maxOverRanks(*everyone, mine.activity));
      news.fruitless = static_cast<int>(minOverRanks(*everyone, mine.fruitless));
      news.outerRun = maxOverRanks(*everyone, mine.outerRun);
      // An exception that follows an error from MPI may only be the echo of another rank's.
      news.localError = firstMessage(*everyone, mine.echo ? "" : mine.localError);
      if (news.localError.empty()) news.localError = firstMessage(*everyone, mine.localError);
      if (!news.localError.empty()) news.allHaveErrors = onAllRanks(*everyone, mine.allHaveErrors);
    }));
    broken = failureSeen = false;
    for (std::size_t i = lostBefore; i < roster.lost.size(); ++i) {
      Evidence::record(Evidence::Kind::Lost, identities[roster.lost[i]].worldRank);
    }
    Evidence::record(Evidence::Kind::Recovered);
    return news;
  }

  Service service_;
  std::string serviceError_;     // for the workers, at the next repair
  std::exception_ptr deferred_;  // thrown when this rank next works, or is let go
  std::optional<Ballot> ballot_;
  long long outerRuns = 0;
  long long outerRunToJoin = 0;
  bool lastRunThrew_ = false;
  bool released = false;
};

Job::Job(MPI_Comm parent, int spares, int servers, Service service) {
  Evidence::watchForFinalize();
  impl_ = std::make_unique<Impl>(parent, spares, servers, std::move(service));
}

Job::~Job() = default;

bool Job::run(const std::function<void()>& work, int activity) {
  return impl_->run(work, activity);
}

std::optional<int> Job::activityToJoin() const {
  return impl_->joining;
}

void Job::confirm() {
  impl_->confirm();
}

MPI_Comm Job::comm() const {
  return *impl_->application;
}

std::shared_ptr<const MPI_Comm> Job::sharedComm() const {
  return impl_->application;
}

MPI_Comm Job::libraryComm() const {
  return *impl_->library;
}

int Job::rank() const {
  return impl_->waiting() ? -1 : rankIn(libraryComm());
}

int Job::size() const {
  return static_cast<int>(members().size());
}

int Job::epoch() const {
  return impl_->epoch;
}

int Job::launchRank() const {
  return impl_->launchRank;
}

const std::vector<int>& Job::members() const {
  return impl_->roster.working;
}

const std::vector<int>& Job::lost() const {
  return impl_->roster.lost;
}

int Job::sparesAtLaunch() const {
  return impl_->setAside - impl_->serversAtLaunch;
}

int Job::serversAtLaunch() const {
  return impl_->serversAtLaunch;
}

const std::vector<int>& Job::servers() const {
  return impl_->roster.serving;
}

const std::vector<int>& Job::spares() const {
  return impl_->roster.waiting;
}

void Job::serveAsSpare(Service service) {
  impl_->serviceOfSpare = std::move(service);
}

MPI_Comm Job::serviceComm() const {
  return *impl_->everyone;
}

int Job::serviceRankOf(int launchRank) const {
  return indexOf(impl_->living, launchRank);
}

unsigned long long Job::nodeOf(int launchRank) const {
  return impl_->identities.at(launchRank).node;
}

int Job::nodes() const {
  std::set<unsigned long long> nodes;
  for (const int member : members()) nodes.insert(impl_->identities[member].node);
  return static_cast<int>(nodes.size());
}

std::vector<int> Job::domains(FailureDomain kind, int toleratedFailures) const {
  std::vector<unsigned long long> nodes;
  for (const int member : members()) nodes.push_back(impl_->identities[member].node);
  return numberDomains(nodes, kind, toleratedFailures);
}

bool Job::survivesFailures() const {
  return Ulfm::enabled();
}

std::string Job::setRestartNote(std::string note) {
  return std::exchange(impl_->restartNote, std::move(note));
}

void Job::reportDeaths(const std::string& consequence) {
  impl_->deaths.print(*impl_, consequence);
}

Observer* Job::setObserver(Observer* observer) {
  return std::exchange(impl_->observer, observer);
}

}  // namespace ESR
