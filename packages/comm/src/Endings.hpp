// A rank that ends of its own will has not failed: the job must end with it.
//
// Under ULFM, Open MPI 5 tells nobody of MPI_Abort, a fatal error or an exit status other than 0,
// and takes exit(0) for a death. The launcher does announce these through PMIx, so ESR listens
// there. That needs no link order, covers every language, and reaches a rank that is computing.
#pragma once

namespace ESR::Endings {

// After MPI_Init, as often as you like.
void listen();

// The process is exiting between MPI_Init and MPI_Finalize.
void quit(int status);

// MPI_Finalize has been called, and will wait for all other ranks.
void finalizing();

// For a recovery: ends the job if what looks like a death was an exit.
void followAnyThatLeft();

// Waits for an answer from mpirun itself, and is false if the way there is broken. True where it
// cannot be asked.
bool launcherAnswers();

// 0 unless the launcher has said so.
int signalThatEnded(int worldRank);

}  // namespace ESR::Endings
