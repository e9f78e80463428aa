// A thread tells esr-run that this process is neither stopped nor frozen, whatever the rest of it
// does. See src/run/SilentRanks.hpp for what follows when it falls silent.
#pragma once

namespace ESR::LifeSigns {

// Does nothing unless esr-run has asked for them.
void begin() noexcept;

// Call it before changing a pool, on any thread. A rank that has been silent for long may belong to
// a launch that another has replaced. It then waits here for its mpirun, and dies if that is gone.
void dieIfGivenUp();

}  // namespace ESR::LifeSigns
