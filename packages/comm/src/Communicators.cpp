#include "comm/Communicators.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string_view>
#include <utility>

#include "comm/Collectives.hpp"
#include "comm/DerivedComms.hpp"
#include "comm/Evidence.hpp"
#include "comm/Ulfm.hpp"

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
// A handler, unlike SIG_IGN, is not passed on to the programs that the application starts.
void outliveBrokenSockets() {
  const char* transports = std::getenv("OMPI_MCA_btl");
  if (transports != nullptr && std::string_view(transports) == "self,sm") return;
  struct sigaction action{};
  if (sigaction(SIGPIPE, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = [](int /*signal*/) {};
  action.sa_flags = SA_RESTART;
  sigaction(SIGPIPE, &action, nullptr);
}

// What cannot be revoked must still not be freed, lest a successor get the messages left on it.
void keepForEver(std::initializer_list<SharedComm> comms) {
  static auto* const kept = new std::vector<SharedComm>;
  kept->insert(kept->end(), comms);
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
  const Evidence::Gathering gathering(ranks == sizeOf(MPI_COMM_WORLD));
  const bool revoked = Ulfm::isRevoked(parentComm);
  chosen_.emplace(parentComm);
  const ErrorHandlerScope errorsReturn(parent, Handlers::returning());
  const Scope scope(*this);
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
  if (!whole) {
    Evidence::sawDeath();
    throw UnrecoverableFailure("ESR: a rank died before anything had been protected");
  }
  Evidence::Gathering::jobStands();
  warnIfAgreementsMayHang(identities, launchRank == 0);
}

Communicators::Scope::Scope(Communicators& owner) : owner_(owner), outer_(current) {
  const std::vector<SharedComm> family = owner.applicationFamily();
  if (owner.depth_ == 0 && !family.empty()) owner.chosen_.emplace(*owner.application);
  for (const SharedComm& comm : family) {
    const Handlers::Held handler(*comm);
    if (!Handlers::tellsTheJob(*handler))
      displaced_.emplace_back(comm, Handlers::insideRun(*handler));
  }
  current = &owner;
  ++owner.depth_;
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if MPI cannot create a handler.
Communicators::Scope::~Scope() {
  current = outer_;
  if (--owner_.depth_ == 0) owner_.restoreHandlers();
}

std::vector<SharedComm> Communicators::applicationFamily() const {
  if (!application || *application == MPI_COMM_NULL) return {};
  std::vector<SharedComm> family = commsDerivedFrom(*application);
  family.push_back(application);
  return family;
}

// Where ranks are set aside, an exception lets them go in good order, and a fatal error would not.
MPI_Errhandler Communicators::chosenHandler() const {
  MPI_Errhandler chosen = Handlers::forSuccessor(**chosen_);
  return setAside > 0 && Handlers::isFatal(chosen) ? Handlers::throwing() : chosen;
}

void Communicators::restoreHandlers() {
  for (const SharedComm& comm : applicationFamily()) {
    if (!Handlers::tellsTheJob(*Handlers::Held(*comm))) continue;
    MPI_Comm_set_errhandler(*comm, Ulfm::isRevoked(*comm)
                                       ? Handlers::afterRevocation(chosenHandler())
                                       : chosenHandler());
  }
  for (const auto& each : std::exchange(silenced_, {})) {
    const SharedComm comm = each.lock();
    if (comm && Handlers::insideRun(**chosen_) == Handlers::returning())
      MPI_Comm_set_errhandler(*comm, Handlers::afterRevocation(**chosen_));
  }
}

void Communicators::retireHandlerOf(const SharedComm& comm) {
  const Handlers::Held handler(*comm);
  if (*handler == Handlers::returning()) silenced_.push_back(comm);
  MPI_Comm_set_errhandler(*comm, Handlers::afterRevocation(*handler));
}

bool Communicators::insideAnyScope() {
  return current != nullptr;
}

bool Communicators::allIsWell() {
  return current != nullptr && !current->failureSeen && !current->broken;
}

// Revokes at once: Teuchos waits for its requests while it unwinds, and says only in words why.
void Communicators::noteError(MPI_Comm comm, int errorCode) {
  if (!Ulfm::isFailure(errorCode) || current == nullptr || current->regrouping_) return;
  // Objects from before a failure still wait for their messages when they are destroyed.
  if (current->retired_.count(comm) != 0) return;
  Ulfm::revoke(comm);
  current->failureSeen = true;
  current->abandon();
}

void Communicators::abandon() {
  if (library) Ulfm::revoke(*library);
  for (const SharedComm& comm : applicationFamily()) {
    if (comm != application) retireHandlerOf(comm);
    Ulfm::revoke(*comm);
  }
  if (!roster.serving.empty()) Ulfm::revoke(*everyone);
}

void Communicators::shrink() {
  regrouping_ = true;
  retired_.insert({*library, *application});
  if (*application != MPI_COMM_NULL) retireHandlerOf(application);
  if (!Ulfm::enabled()) keepForEver({everyone, library, ballots, application});
  // See freeContextIds(). If the application has worked on the world, only that can get past.
  const bool onWorld = Ulfm::enabled() && setAside == 0 && epoch == 0 && *parent == MPI_COMM_WORLD;
  if (!onWorld) Ulfm::freeContextIds();
  everyone = ownComm(Ulfm::shrink(onWorld ? *parent : *everyone));
  living = launchRanksOf(*everyone, *parent);
  roster.keepOnly(living);
  ++epoch;
}

bool Communicators::form(const std::function<void()>& exchangeNews) {
  regrouping_ = true;
  bool formed = true;
  try {
    checkMpi(MPI_Comm_set_errhandler(*everyone, Handlers::returning()));
    library = setAside == 0 ? everyone : splitOffWorkers();
    ballots = Ulfm::enabled() ? library : splitOffWorkers();
    application = applicationCommunicator();
    if (application != parent && *application != MPI_COMM_NULL) {
      checkMpi(MPI_Comm_set_errhandler(
          *application, insideScope() ? Handlers::insideRun(chosenHandler()) : chosenHandler()));
    }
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
