// Going on from the pools of an earlier job, on any number of ranks.
#pragma once

#include "solver/PoolPlaces.hpp"
#include "solver/Records.hpp"

namespace ESR {

struct SolveState;

// Collective: what all ranks find, on all ranks.
std::vector<FoundPool> findPools(MPI_Comm comm, const PoolDirectories& directories,
                                 Scrutiny scrutiny = Scrutiny::Everything);

// Throws InvalidInput for a pool of another run, a newer format or a job that is running.
void refuseForeignPools(const std::vector<FoundPool>& pools, const std::string& runName);

bool isOfSystem(const FoundGeneration& generation, const SolveState& solve);

// Collective. Warns of what is damaged or missing, and returns false if nothing whole is left. The
// pools that may have more are retained in the solve's history.
bool loadFurthestGeneration(const std::vector<FoundPool>& pools, const PoolDirectories& directories,
                            SolveState& solve);

}  // namespace ESR
