// Another library's solver with Jacobi. Each library has a module of its own, so that `esr` starts
// without it.
#pragma once

#include <mpi.h>

#include <cstddef>

namespace ESR {

// This rank's rows, which follow those of the lower ranks.
struct ModuleSystem {
  MPI_Comm comm;
  int rows;
  const std::size_t* starts;
  const long long* columns;
  const double* values;
  const double* b;
  double* x;
  double tolerance;
  int maximumIterations;
  const char* type;    // PETSc's name for the method
  const char* format;  // and for the matrix's
  int blockSize;
  bool preconditionedFromLeft;
  int restartLength;  // of GMRES
};

struct ModuleResult {
  bool converged;
  int iterations;
  double seconds;
};

}  // namespace ESR

// Returns the library's error code. The time to put the matrix into its format does not count.
extern "C" int esrSolveInModule(const ESR::ModuleSystem* system, ESR::ModuleResult* result);
