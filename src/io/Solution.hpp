#pragma once

#include <mpi.h>

#include <memory>

#include "OutputFile.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

// Collective, and throws on all ranks. On rank 0 the result has x as a Matrix Market array, in the
// order of the global rows, which count from 0. On the others it is null.
std::unique_ptr<Draft> draftSolution(const std::string& path, const MultiVector& x, MPI_Comm comm);

// About what it writes.
std::size_t bytesOfSolution(const MultiVector& x);

}  // namespace ESR::ESR_INSTANCE
