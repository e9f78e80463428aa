// The ULFM calls, and what stands in for them on an MPI that has none or has it turned off.
#pragma once

#include <mpi.h>

#include <functional>

namespace ESR::Ulfm {

bool enabled();
// Whether an agreement may wait for a dead rank that this one has never addressed.
bool overlooksStrangers();
bool isFailure(int errorCode);
// The error code with which MPI itself reports one.
int codeOfDeath();
void revoke(MPI_Comm comm);
bool isRevoked(MPI_Comm comm);
// Whether it is revoked, or this rank has heard of a death in it.
bool isKnownToBeBroken(MPI_Comm comm);
// It lets MPI listen first.
bool isBroken(MPI_Comm comm);

// The ranks of `comm` that still live. Unlike a duplicate, it succeeds on all of them alike.
MPI_Comm shrink(MPI_Comm comm);

struct Agreement {
  bool allSaidYes = false;  // among those that lived to vote
  bool allAlive = false;
  bool unanimous() const { return allSaidYes && allAlive; }
};

// Gives every survivor the same answer, on a revoked communicator too.
Agreement agree(MPI_Comm comm, bool yes);

// The same, for a rank that may wait for hours and should leave its core to others.
// It keeps calling `meanwhile`, which returns whether it had anything to do.
Agreement agreeAtLeisure(MPI_Comm comm, bool yes, const std::function<bool()>& meanwhile = {});

struct Votes {
  int bits = 0;  // those that all the living have set
  bool allAlive = false;
  bool allAre(int vote) const { return bits == vote && allAlive; }
};

// The same agreements, on more than one bit. The two forms match each other.
Votes vote(MPI_Comm comm, int bits);
Votes voteAtLeisure(MPI_Comm comm, int bits, const std::function<void()>& meanwhile);

// When a failure cuts short the making of a communicator, Open MPI 5 keeps a lock on its context
// ids, and a later shrink waits for ever unless its communicator is at least as old as the parent
// was. This frees the lock, without communicating. It hangs if that parent was MPI_COMM_WORLD.
void freeContextIds();

}  // namespace ESR::Ulfm
