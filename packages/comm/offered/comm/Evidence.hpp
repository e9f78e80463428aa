// The library's side of EvidenceFormat.hpp.
#pragma once

#include "comm/EvidenceFormat.hpp"

namespace ESR::Evidence {

// Returns whether it was written.
bool record(Kind kind, int value = 0, const char* word = "");

// Arranges for the record of MPI_Finalize, and for this rank to end when another aborts. Call it
// after MPI_Init, as often as you like.
void watchForFinalize();

// While this lives, the rank waits for all ranks of the launch, and has no Job that could survive a
// death. Open MPI may never report one that came as MPI_Init ended, so esr-run looks out for it.
class Gathering {
 public:
  explicit Gathering(bool ofAllRanks = true);
  ~Gathering();
  Gathering(const Gathering&) = delete;
  Gathering& operator=(const Gathering&) = delete;

  // From here on, MPI is known to report deaths.
  static void jobStands();

 private:
  bool recorded_;
};

// Lets esr-run tell a program that gives up after a death from one that fails by itself.
void sawDeath();

// Shows that a long step of a recovery is advancing. Cheap enough to call in a loop.
void heartbeat();

// Whether esr-run has launched this job before.
bool isRestart();

// Whether it has given up on ranks of an earlier launch that it could not kill.
bool followsFrozenRanks();

// Announces the exit status, which then counts even if MPI_Finalize never returns.
void promiseStatus(int status);

}  // namespace ESR::Evidence
