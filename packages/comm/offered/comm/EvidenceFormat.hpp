// What the library tells esr-run. mpirun's exit status cannot show that a program finished, so each
// rank writes records to its standard error, the one channel that reaches the launcher from every
// host: MARK TOKEN KIND WORLD_RANK VALUE [WORD] NEWLINE.
#pragma once

namespace ESR::Evidence {

// esr-run sets this variable to a token. Without it the library writes nothing.
constexpr const char* tokenVariable = "ESR_RUN_TOKEN";
// 1 where esr-run's own output is a terminal, else 0. A rank's always looks like one.
constexpr const char* terminalVariable = "ESR_RUN_TERMINAL";
// How many times esr-run has launched the program before.
constexpr const char* restartVariable = "ESR_RUN_RESTART";
// Set once an earlier launch has left ranks that could not be killed.
constexpr const char* frozenVariable = "ESR_RUN_FROZEN";
// The milliseconds between a rank's signs of life, or 0 for none. A thread of this name gives them.
constexpr const char* lifeSignVariable = "ESR_RUN_LIFE_SIGN_MS";
constexpr const char* lifeSignThread = "esr-life-signs";
// A rank is given up once it has missed so many.
constexpr int lifeSignsInTimeout = 10;
constexpr char mark = '\x1e';
constexpr const char* beforeMpi = "early";

enum class Kind : char {
  Started = 'S',     // the process uses the library; VALUE is its id
  Alive = 'P',       // that process is not stopped or frozen; VALUE is its id
  Joined = 'J',      // it has come through MPI_Init
  Gathering = 'B',   // VALUE is 1 while it waits for all other ranks before its first Job, then 0
  Spare = 'W',       // it waits, so the job can finish without it
  Drafted = 'D',     // it waits no longer
  Released = 'V',    // it was never needed, and the workers have let it go
  Host = 'H',        // WORD is the name of its host
  Stoppable = 'T',   // on SIGTERM or SIGUSR1 it saves its work and ends by itself
  Fragile = 'G',     // it would hang rather than recover from a failure
  SawDeath = 'M',    // MPI has told it that some rank is dead
  Lost = 'L',        // the job has gone on without the world rank in VALUE
  Recovering = 'R',  // a recovery has begun or advanced
  Recovered = 'C',   // it has ended; VALUE is 1 if in an exception
  Working = 'K',     // it has called an outermost run(), which VALUE tells from others
  Done = 'N',        // all ranks have agreed that a Context's has ended; VALUE is 1 on the first
  Finalizing = 'F',  // MPI_Finalize was called; VALUE is the status that will follow, or -1
  Quit = 'Q',        // it is exiting with the status VALUE, and has not called MPI_Finalize
  Aborted = 'A',     // the world rank in WORD, if known, has aborted the job with the code VALUE
  Ended = 'E',       // mpirun says that the world rank in WORD has exited with the status VALUE
  Exited = 'X'       // VALUE is the exit status; WORD is `beforeMpi` or nothing
};

}  // namespace ESR::Evidence
