// Consistency = Invariant: x, r and p live in a ring of slots in the pool, and as a rule are not
// flushed (Yang et al., "Algorithm-Directed Crash Consistence in Non-Volatile Memory for HPC"). A
// generation is a slot that is left alone, and one small record that says which. Whoever reads it
// must test it.
#pragma once

#include "solver/NvramPolicy.hpp"

namespace ESR {

void reserveForRing(Shelving& shelving, const System& system, const Description& like);

// Moves `state` into the pool.
std::unique_ptr<Policy> makeInvariantPolicy(const System& system, State& state, Shelving shelving,
                                            Description like);

// Shows the generations in the rings of a directory's pools as the records that flushing would have
// made.
std::unique_ptr<PoolDirectory> withRings(std::unique_ptr<PoolDirectory> directory);

// Whether any part of a resumable generation may be torn.
bool isUnflushed(const FoundGeneration& generation, const std::vector<FoundPool>& pools);

// Whether a pool that withRings() lists has a ring.
bool hasRing(const PoolListing& pool);

}  // namespace ESR
