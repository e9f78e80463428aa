#pragma once

#include <mpi.h>

#include <memory>

#include "OutputFile.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

// On rank 0, a draft and what is left to write to it, which needs no other rank. On the others,
// null.
struct SolutionDraft {
  std::unique_ptr<Draft> draft;
  Draft::Writer rest;
};

// Collective, and throws on all ranks. Together they are x as a Matrix Market array, in the order
// of the global rows, which count from 0.
SolutionDraft draftSolution(const std::string& path, const MultiVector& x, MPI_Comm comm);

// About what it writes.
std::size_t bytesOfSolution(const MultiVector& x);

}  // namespace ESR::ESR_INSTANCE
