// A Job's communicators: who is in them, how they are abandoned, and how they are formed again.
#pragma once

#include <functional>
#include <set>

#include "Mpi.hpp"
#include "Roster.hpp"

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
    Scope(Communicators& owner, const SharedComm& comm);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Communicators& owner_;
    Communicators* outer_;
    ErrorHandlerScope handler_;
  };

  // Stops every rank that waits on the working communicators.
  void abandon() const;
  // Collective over the living: leaves out the dead, and gives their places to spares.
  void shrink();
  // Collective. Derives the working communicators from `everyone`. True on all survivors or on
  // none.
  bool form(const std::function<void()>& exchangeNews);

  bool waiting() const { return *library == MPI_COMM_NULL; }
  bool insideScope() const { return depth_ > 0; }
  // Of any Job on this thread.
  static bool insideAnyScope();

  SharedComm parent;
  SharedComm everyone;  // the living ranks, spares too
  SharedComm library;
  SharedComm application;
  std::vector<int> living;  // the launch rank of each rank of `everyone`
  Roster roster;
  std::vector<Identity> identities;  // by launch rank
  int launchRank;
  int setAside;
  int epoch = 0;
  bool failureSeen = false;  // MPI has reported a failure to this rank

 private:
  // NOLINTNEXTLINE(cert-dcl50-cpp): MPI fixes the signature.
  static void onMpiError(MPI_Comm* comm, int* errorCode, ...);
  static MPI_Errhandler failureHandler();
  SharedComm splitOffWorkers() const;
  SharedComm applicationCommunicator() const;

  std::set<MPI_Comm> retired_;  // revoked, and so never freed
  int depth_ = 0;
  bool regrouping_ = false;
};

}  // namespace ESR
