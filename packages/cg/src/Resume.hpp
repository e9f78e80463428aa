// Going on from the pools of an earlier job, on any number of ranks.
#pragma once

#include "Depots.hpp"
#include "Records.hpp"

namespace ESR {

struct Stand;

// Collective: what all ranks find, on all ranks.
std::vector<FoundPool> findPools(MPI_Comm comm, const Depots& depots,
                                 Scrutiny scrutiny = Scrutiny::Everything);

// Throws InvalidInput for a pool of another run, a newer format or a job that is running.
void refuseForeignPools(const std::vector<FoundPool>& pools, const std::string& runName);

bool isOfSystem(const FoundGeneration& generation, const Stand& stand);

// Collective. Warns of what is damaged or missing, and returns false if nothing whole is left. The
// pools that may have more are retained in the stand's ledger.
bool loadFurthestGeneration(const std::vector<FoundPool>& pools, const Depots& depots,
                            Stand& stand);

}  // namespace ESR
