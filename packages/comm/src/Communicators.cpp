#include "Communicators.hpp"

#include <csignal>
#include <cstdio>
#include <numeric>
#include <utility>

#include "Collectives.hpp"
#include "Offspring.hpp"
#include "Ulfm.hpp"

namespace ESR {
namespace {

thread_local Communicators* current = nullptr;

// The launch rank of each rank of `comm`.
std::vector<int> launchRanksOf(MPI_Comm comm, MPI_Comm parent) {
  std::vector<int> ranks(sizeOf(comm));
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> translated(ranks.size());
  MPI_Group from = MPI_GROUP_NULL;
  MPI_Group to = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &from);
  MPI_Comm_group(parent, &to);
  MPI_Group_translate_ranks(from, static_cast<int>(ranks.size()), ranks.data(), to,
                            translated.data());
  MPI_Group_free(&from);
  MPI_Group_free(&to);
  return translated;
}

// Open MPI's TCP transport writes to a dead peer's socket, and the signal would kill the survivor.
void outliveBrokenSockets() {
  struct sigaction now{};
  if (sigaction(SIGPIPE, nullptr, &now) == 0 && now.sa_handler == SIG_DFL)
    std::signal(SIGPIPE, SIG_IGN);
}

void warnIfAgreementsMayHang(const std::vector<Identity>& identities, bool leader) {
  static bool warned = false;
  const bool oneNode = std::all_of(identities.begin(), identities.end(), [&](const Identity& each) {
    return each.node == identities.front().node;
  });
  if (oneNode || !Ulfm::overlooksStrangers() || std::exchange(warned, true) || !leader) return;
  std::fputs(
      "ESR: warning: across hosts a recovery may hang, unless mpi_add_procs_cutoff exceeds the "
      "number of ranks. esr-run sets it\n",
      stderr);
}

}  // namespace

Communicators::Communicators(MPI_Comm parentComm, int spares, int servers)
    : parent(borrowComm(parentComm)), launchRank(rankIn(parentComm)), setAside(spares + servers) {
  if (Ulfm::enabled()) outliveBrokenSockets();
  const int ranks = sizeOf(parentComm);
  if (spares < 0 || servers < 0 || spares >= ranks - servers) {
    throw InvalidInput("ESR: " + std::to_string(spares) + " spare and " + std::to_string(servers) +
                       " storage ranks of " + std::to_string(ranks) + " leave none to work");
  }
  roster = Roster::atLaunch(ranks, spares, servers);
  const bool revoked = Ulfm::isRevoked(parentComm);
  const Scope scope(*this, parent);
  everyone = ownComm(Ulfm::shrink(parentComm));
  living = launchRanksOf(*everyone, parentComm);
  if (!Ulfm::agree(*everyone, !revoked).allSaidYes) {
    throw InvalidInput(
        "ESR: the communicator has been revoked after a failure. Build the objects again on the "
        "one that replaced it, which ESR::lastOutcome() and the Context give");
  }
  const bool whole = sizeOf(*everyone) == ranks && form([&] {
                       identities =
                           gatherOnAll(*everyone, Identity{thisNode(), rankIn(MPI_COMM_WORLD)});
                     });
  if (!whole) throw UnrecoverableFailure("ESR: a rank died before anything had been protected");
  warnIfAgreementsMayHang(identities, launchRank == 0);
}

Communicators::Scope::Scope(Communicators& owner, const SharedComm& comm)
    : owner_(owner), outer_(std::exchange(current, &owner)), handler_(comm, failureHandler()) {
  ++owner.depth_;
  if (comm != owner.application) return;
  for (const SharedComm& child : offspringOf(*comm))
    MPI_Comm_set_errhandler(*child, failureHandler());
}

Communicators::Scope::~Scope() {
  current = outer_;
  if (--owner_.depth_ > 0 || !owner_.application) return;
  if (owner_.application != owner_.parent) handler_.passOriginalTo(*owner_.application);
  for (const SharedComm& child : offspringOf(*owner_.application)) handler_.passOriginalTo(*child);
}

bool Communicators::insideAnyScope() {
  return current != nullptr;
}

// Revokes at once: Teuchos waits for its requests while it unwinds, and says only in words why.
// NOLINTNEXTLINE(cert-dcl50-cpp,readability-non-const-parameter)
void Communicators::onMpiError(MPI_Comm* comm, int* errorCode, ...) {
  if (!Ulfm::isFailure(*errorCode) || current == nullptr || current->regrouping_) return;
  // Objects from before a failure still wait for their messages when they are destroyed.
  if (current->retired_.count(*comm) != 0) return;
  Ulfm::revoke(*comm);
  current->failureSeen = true;
  current->abandon();
}

MPI_Errhandler Communicators::failureHandler() {
  static MPI_Errhandler handler = [] {
    MPI_Errhandler created = MPI_ERRHANDLER_NULL;
    checkMpi(MPI_Comm_create_errhandler(onMpiError, &created));
    return created;
  }();
  return handler;
}

void Communicators::abandon() const {
  if (library) Ulfm::revoke(*library);
  if (application) {
    Ulfm::revoke(*application);
    for (const SharedComm& child : offspringOf(*application)) {
      MPI_Comm_set_errhandler(*child, MPI_ERRORS_RETURN);
      Ulfm::revoke(*child);
    }
  }
  if (!roster.serving.empty()) Ulfm::revoke(*everyone);
}

void Communicators::shrink() {
  regrouping_ = true;
  retired_.insert({*library, *application});
  everyone = ownComm(Ulfm::shrink(*everyone));
  living = launchRanksOf(*everyone, *parent);
  roster.keepOnly(living);
  ++epoch;
}

bool Communicators::form(const std::function<void()>& exchangeNews) {
  regrouping_ = true;
  bool formed = true;
  try {
    checkMpi(MPI_Comm_set_errhandler(*everyone, failureHandler()));
    library = setAside == 0 ? everyone : splitOffWorkers();
    application = applicationCommunicator();
    if (setAside > 0) checkMpi(MPI_Comm_set_errhandler(*everyone, MPI_ERRORS_RETURN));
    exchangeNews();
  } catch (const std::exception&) {
    formed = false;
  }
  if (!formed) {
    Ulfm::revoke(*everyone);
    abandon();
  }
  formed = Ulfm::agree(*everyone, formed).unanimous();
  regrouping_ = false;
  return formed;
}

SharedComm Communicators::splitOffWorkers() const {
  const int place = indexOf(roster.working, launchRank);
  MPI_Comm workers = MPI_COMM_NULL;
  checkMpi(MPI_Comm_split(*everyone, place >= 0 ? 0 : MPI_UNDEFINED, place, &workers));
  return ownComm(workers);
}

SharedComm Communicators::applicationCommunicator() const {
  // Not a duplicate of the workers: a rank whose split has failed could not revoke that call.
  if (setAside > 0) return splitOffWorkers();
  if (epoch == 0) return parent;
  MPI_Comm duplicate = MPI_COMM_NULL;
  checkMpi(MPI_Comm_dup(*library, &duplicate));
  return ownComm(duplicate);
}

}  // namespace ESR
