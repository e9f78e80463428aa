#include "Module.hpp"

#include <petscksp.h>

#include <string_view>
#include <vector>

#include "comm/Stopwatch.hpp"

namespace {

PetscErrorCode makeMatrix(const ESR::ModuleSystem& system, Mat* matrix) {
  const std::vector<PetscInt> starts(system.starts, system.starts + system.rows + 1);
  const std::vector<PetscInt> columns(system.columns, system.columns + starts.back());
  const bool plain = std::string_view(system.format) == MATAIJ;
  PetscCall(MatCreate(system.comm, matrix));
  PetscCall(MatSetSizes(*matrix, system.rows, system.rows, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(*matrix, plain ? 1 : system.blockSize));
  PetscCall(MatSetType(*matrix, MATMPIAIJ));
  PetscCall(MatMPIAIJSetPreallocationCSR(*matrix, starts.data(), columns.data(), system.values));
  if (plain) return 0;
  PetscCall(MatSetOption(*matrix, MAT_SYMMETRIC, PETSC_TRUE));
  return MatConvert(*matrix, system.format, MAT_INPLACE_MATRIX, matrix);
}

}  // namespace

extern "C" int esrSolveInModule(const ESR::ModuleSystem* system, ESR::ModuleResult* result) {
  PETSC_COMM_WORLD = system->comm;
  PetscCall(PetscInitializeNoArguments());
  const PetscInt rows = system->rows;
  Mat matrix = nullptr;
  PetscCall(makeMatrix(*system, &matrix));
  PetscInt blockSize = 1;
  PetscCall(MatGetBlockSize(matrix, &blockSize));
  Vec b = nullptr;
  Vec x = nullptr;
  PetscCall(VecCreateMPIWithArray(system->comm, blockSize, rows, PETSC_DECIDE, system->b, &b));
  PetscCall(VecCreateMPIWithArray(system->comm, blockSize, rows, PETSC_DECIDE, system->x, &x));
  KSP solver = nullptr;
  PC preconditioner = nullptr;
  PetscCall(KSPCreate(system->comm, &solver));
  PetscCall(KSPSetOperators(solver, matrix, matrix));
  PetscCall(KSPSetType(solver, system->type));
  PetscCall(KSPSetPCSide(solver, system->preconditionedFromLeft ? PC_LEFT : PC_RIGHT));
  // Its MINRES has no other norm.
  PetscCall(KSPSetNormType(solver, std::string_view(system->type) == KSPMINRES
                                       ? KSP_NORM_PRECONDITIONED
                                       : KSP_NORM_UNPRECONDITIONED));
  // Other methods ignore these. The second makes the basis as orthogonal as Belos' and ESR's.
  PetscCall(KSPGMRESSetRestart(solver, system->restartLength));
  PetscCall(KSPGMRESSetCGSRefinementType(solver, KSP_GMRES_CGS_REFINE_ALWAYS));
  PetscCall(
      KSPSetTolerances(solver, system->tolerance, 0, PETSC_DEFAULT, system->maximumIterations));
  PetscCall(KSPGetPC(solver, &preconditioner));
  PetscCall(PCSetType(preconditioner, PCJACOBI));

  MPI_Barrier(system->comm);
  const ESR::Stopwatch stopwatch;
  PetscCall(KSPSolve(solver, b, x));
  const double seconds = stopwatch.seconds();

  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscInt iterations = 0;
  PetscCall(KSPGetConvergedReason(solver, &reason));
  PetscCall(KSPGetIterationNumber(solver, &iterations));
  *result = {reason > 0, static_cast<int>(iterations), seconds};
  PetscCall(KSPDestroy(&solver));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&matrix));
  return PetscFinalize();
}
