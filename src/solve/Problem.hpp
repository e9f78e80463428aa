// The system that the options name.
#pragma once

#include "Command.hpp"
#include "ESR_Job.hpp"
#include "belos/Solvers.hpp"

namespace ESR::ESR_INSTANCE {

// Collective over `comm`, which is the job's. Throws InvalidInput on all ranks.
LinearSystem loadSystem(const SolveOptions& options, int rowBlockSize,
                        const Teuchos::RCP<const Teuchos::Comm<int>>& comm, const Job& job);

// Collective. Tells systems apart, but not the rounding that another number of ranks brings.
std::string nameAfter(const LinearSystem& system, MPI_Comm raw);

// Changes the matrix in place, as a time step might, and starts from zero again.
void strengthenDiagonal(LinearProblem& problem);

// The same system again, on a given map.
LinearSystem reloadSystem(const SolveOptions& options, const Teuchos::RCP<const Map>& map,
                          MPI_Comm raw);

}  // namespace ESR::ESR_INSTANCE
