// A Job's communicators: who is in them, how they are abandoned, and how they are formed again.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <set>

#include "comm/Handlers.hpp"
#include "comm/Mpi.hpp"
#include "comm/Roster.hpp"

namespace ESR {

struct Identity {
  unsigned long long node;
  int worldRank;
};

class Communicators {
 public:
  // Collective over `parentComm`.
  Communicators(MPI_Comm parentComm, int spares, int servers);

  // Routes MPI's errors to these communicators while it lives. Scopes nest.
  class Scope {
   public:
    explicit Scope(Communicators& owner);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Communicators& owner_;
    Communicators* outer_;
    std::deque<ErrorHandlerScope> displaced_;
  };

  // Stops every rank that waits on the working communicators.
  void abandon();
  // Collective over the living: leaves out the dead, and gives their places to spares.
  void shrink();
  // Collective. Derives the working communicators from `everyone`. True on all survivors or on
  // none.
  bool form(const std::function<void()>& exchangeNews);

  bool waiting() const { return *library == MPI_COMM_NULL; }
  bool insideScope() const { return depth_ > 0; }
  // Of any Job on this thread.
  static bool insideAnyScope();
  // Whether a Job runs on this thread that knows of no failure.
  static bool allIsWell();
  // For the error handlers.
  static void noteError(MPI_Comm comm, int errorCode);

  SharedComm parent;
  SharedComm everyone;  // the living ranks, spares too
  SharedComm library;
  SharedComm ballots;  // the workers, where no other collective call can match a vote
  SharedComm application;
  std::vector<int> living;  // the launch rank of each rank of `everyone`
  Roster roster;
  std::vector<Identity> identities;  // by launch rank
  int launchRank;
  int setAside;
  int epoch = 0;
  bool failureSeen = false;  // MPI has reported a failure to this rank
  bool broken = false;       // an agreement has told every survivor of one

 private:
  // The application's communicator and all that is derived from it.
  std::vector<SharedComm> applicationFamily() const;
  MPI_Errhandler chosenHandler() const;
  void retireHandlerOf(const SharedComm& comm);
  void restoreHandlers();
  SharedComm splitOffWorkers() const;
  SharedComm applicationCommunicator() const;

  std::set<MPI_Comm> retired_;                           // revoked, and so never freed
  std::optional<Handlers::Held> chosen_;                 // by the application
  std::vector<std::weak_ptr<const MPI_Comm>> silenced_;  // revoked, and owed that handler
  int depth_ = 0;
  bool regrouping_ = false;
};

}  // namespace ESR
