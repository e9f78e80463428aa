// The recovery loop.
//
// One rule keeps the ranks in step. Whatever a rank is doing when it notices a failure, it revokes
// and then votes "no" in exactly one agreement, unless an agreement is how it noticed. That vote
// meets the next agreement of every other survivor, be it a confirm() or their own "no", so all
// leave the broken communicator at the same point.
#include "ESR_Job.hpp"

#include <cstdio>
#include <exception>
#include <string>
#include <utility>

#include "Collectives.hpp"
#include "Communicators.hpp"
#include "Evidence.hpp"
#include "Roster.hpp"
#include "Ulfm.hpp"

namespace ESR {
namespace {

// How one call of the work ended on this rank.
struct Attempt {
  std::exception_ptr error;
  std::string localError;  // set if the other ranks may know nothing of `error`
  bool othersInStep = true;
};

// What the survivors tell each other once they can communicate again.
struct News {
  int activity = -1;       // -1 if only spares are left
  long long outerRun = 0;  // which of the outermost calls of run() they are in
  std::string localError;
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
        Ulfm::agreeAtLeisure(*everyone, true);
      } else if (standBy()) {
        std::fputs("ESR: a spare was drafted, but never made the call of run() that needs it\n",
                   stderr);
        MPI_Abort(*everyone, 3);
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the job is ending anyway.
    }
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  bool run(const std::function<void()>& work, int activity) {
    const bool nested = insideScope();
    if (!nested) ++outerRuns;
    if (released || (waiting() && !standBy())) return false;
    // A spare waits in its first call, and may be drafted into a later one.
    if (outerRuns < outerRunToJoin) return false;
    // Either all enter the nested loop or none does. A drafted spare joins those that have.
    if (nested && joining != activity) confirm();
    if (joining == activity) joining.reset();

    const Scope scope(*this, application);
    for (int fruitless = 0;;) {
      const std::size_t livingAtStart = living.size();
      const Attempt attempt = tryOnce(work);
      if (attempt.othersInStep && !broken && Ulfm::agree(*library, true).unanimous()) {
        if (epoch > 0) Evidence::record(Evidence::Kind::Recovered, attempt.error ? 1 : 0);
        if (attempt.error) std::rethrow_exception(attempt.error);
        return true;
      }
      if (!Ulfm::enabled()) std::rethrow_exception(attempt.error);

      const std::size_t livingBeforeRepair = living.size();
      const News news = repair({activity, outerRuns, attempt.localError}, attempt.othersInStep);
      // After a death, an exception is most likely its echo. A real one will come again.
      if (living.size() < livingBeforeRepair) continue;
      if (!news.localError.empty()) {
        Evidence::record(Evidence::Kind::Recovered, 1);
        if (attempt.localError == news.localError && !nested) std::rethrow_exception(attempt.error);
        throw Error(news.localError);
      }
      if (living.size() == livingAtStart && ++fruitless == 3) {
        throw Error(
            "ESR: MPI keeps reporting a failure although no rank dies. Is an object from "
            "before the last failure still in use?");
      }
    }
  }

  void confirm() {
    if (broken || failureSeen) throw ProcessFailure();
    if (Ulfm::agree(*library, true).unanimous()) return;
    broken = true;
    throw ProcessFailure();
  }

  int serversAtLaunch;
  std::optional<int> joining;
  Observer* observer = nullptr;

 private:
  void enter(Step step) const {
    Evidence::record(Evidence::Kind::Recovering);
    if (observer != nullptr) observer->entered(step);
  }

  Attempt tryOnce(const std::function<void()>& work) {
    Attempt attempt;
    try {
      work();
    } catch (const ProcessFailure&) {
      attempt = {std::current_exception(), "", false};
    } catch (const Error&) {
      attempt.error = std::current_exception();
    } catch (const std::exception& error) {
      attempt = {std::current_exception(), describe(error.what()), false};
    } catch (...) {
      attempt = {std::current_exception(), describe("an unknown exception"), false};
    }
    if (failureSeen || broken) attempt.othersInStep = false;
    return attempt;
  }

  std::string describe(const char* error) const {
    return "ESR: on rank " + std::to_string(launchRank) + ": " + error;
  }

  News repair(const News& mine, bool hasVoted) {
    enter(Step::Revoke);
    abandon();
    enter(Step::Agree);
    if (!hasVoted && !broken) Ulfm::agree(*library, false);
    if (setAside > 0) Ulfm::agreeAtLeisure(*everyone, false);
    return regroup(mine);
  }

  // Spares vote "yes" and wait. The workers vote "no" to summon them and "yes" when they have
  // finished, so "yes" also means that no worker is left.
  bool standBy() {
    if (observer != nullptr) observer->entered(Step::Standby);
    while (waiting()) {
      const bool serving = service_ != nullptr;
      released =
          Ulfm::agreeAtLeisure(*everyone, true,
                               serving ? [this] { return serve(); } : std::function<bool()>())
              .allSaidYes;
      if (released) return false;
      const News news = regroup({});
      released = news.activity < 0;
      if (released) return false;
      if (waiting()) continue;
      joining = news.activity;
      outerRunToJoin = news.outerRun;
    }
    Evidence::record(Evidence::Kind::Drafted);
    return true;
  }

  // A server that meets a failure leaves it to the workers, whose next message will fail.
  bool serve() {
    try {
      return !Ulfm::isRevoked(*everyone) && service_(*everyone);
    } catch (const ProcessFailure&) {
      Ulfm::revoke(*everyone);
      return false;
    }
  }

  News regroup(const News& mine) {
    News news;
    const std::size_t lostBefore = roster.lost.size();
    do {
      enter(Step::Shrink);
      shrink();
      enter(Step::Regroup);
    } while (!form([&] {
      news.activity = static_cast<int>(maxOverRanks(*everyone, mine.activity));
      news.outerRun = maxOverRanks(*everyone, mine.outerRun);
      // An exception that follows an error from MPI may only be the echo of another rank's.
      news.localError = firstMessage(*everyone, failureSeen ? "" : mine.localError);
      if (news.localError.empty()) news.localError = firstMessage(*everyone, mine.localError);
    }));
    broken = failureSeen = false;
    for (std::size_t i = lostBefore; i < roster.lost.size(); ++i) {
      Evidence::record(Evidence::Kind::Lost, identities[roster.lost[i]].worldRank);
    }
    Evidence::record(Evidence::Kind::Recovered);
    return news;
  }

  Service service_;

  long long outerRuns = 0;
  long long outerRunToJoin = 0;

  bool broken = false;  // an agreement has told every survivor of one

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

Observer* Job::setObserver(Observer* observer) {
  return std::exchange(impl_->observer, observer);
}

}  // namespace ESR
