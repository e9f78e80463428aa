// `esr solve` in one kind of number, once MPI and Kokkos have started. Each returns the exit
// status, and nothing on a spare that was never drafted.
#pragma once

#include "Command.hpp"

namespace ESR::ForDouble {
std::optional<int> runSolveCommand(const SolveOptions& options);
}
namespace ESR::ForComplex {
std::optional<int> runSolveCommand(const SolveOptions& options);
}
