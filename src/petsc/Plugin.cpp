#include "Plugin.hpp"

#include <petscksp.h>

#include <string_view>
#include <vector>

#include "comm/Stopwatch.hpp"

extern "C" int esrSolveWithPetsc(const ESR::PetscSystem* system, ESR::PetscResult* result) {
  PETSC_COMM_WORLD = system->comm;
  PetscCall(PetscInitializeNoArguments());
  const PetscInt rows = system->rows;
  const std::vector<PetscInt> starts(system->starts, system->starts + rows + 1);
  const std::vector<PetscInt> columns(system->columns, system->columns + starts.back());
  Mat matrix = nullptr;
  Vec b = nullptr;
  Vec x = nullptr;
  PetscCall(MatCreateMPIAIJWithArrays(system->comm, rows, rows, PETSC_DECIDE, PETSC_DECIDE,
                                      starts.data(), columns.data(), system->values, &matrix));
  PetscCall(VecCreateMPIWithArray(system->comm, 1, rows, PETSC_DECIDE, system->b, &b));
  PetscCall(VecCreateMPIWithArray(system->comm, 1, rows, PETSC_DECIDE, system->x, &x));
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
