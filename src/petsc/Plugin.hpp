// A solver of PETSc's with Jacobi. It is a module of its own, so that `esr` starts without PETSc's
// libraries.
#pragma once

#include <mpi.h>

#include <cstddef>

namespace ESR {

// This rank's rows, which follow those of the lower ranks.
struct PetscSystem {
  MPI_Comm comm;
  int rows;
  const std::size_t* starts;
  const long long* columns;
  const double* values;
  const double* b;
  double* x;
  double tolerance;
  int maximumIterations;
  const char* type;
  bool preconditionedFromLeft;
  int restartLength;  // of GMRES
};

struct PetscResult {
  bool converged;
  int iterations;
  double seconds;
};

}  // namespace ESR

// Returns PETSc's error code.
extern "C" int esrSolveWithPetsc(const ESR::PetscSystem* system, ESR::PetscResult* result);
