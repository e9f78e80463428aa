#include <dlfcn.h>

#include <filesystem>

#include "Peers.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"
#include "petsc/Plugin.hpp"

namespace ESR {
namespace {

std::filesystem::path modulePath() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path() / ESR_PETSC_MODULE;
}

}  // namespace

bool hasPetsc() {
  return std::filesystem::exists(modulePath());
}

Report solveWithPetsc(const PeerTask& task) {
  if (!hasPetsc()) throw InvalidInput("this ESR was built without PETSc");
  void* module = dlopen(modulePath().c_str(), RTLD_NOW);
  if (module == nullptr) throw InvalidInput(dlerror());
  const auto solve =
      reinterpret_cast<decltype(&esrSolveWithPetsc)>(dlsym(module, "esrSolveWithPetsc"));

  GlobalRows rows;
  rows.append(*task.matrix);
  const std::vector<long long> columns(rows.columns.begin(), rows.columns.end());
  const int count = localRows(*task.matrix->getRowMap());
  const OwnedColumns b(count, 1);
  const OwnedColumns x(count, 1);
  copyIn(*task.problem->getRHS(), *b);
  const PetscSystem system{rawComm(*task.matrix->getComm()),
                           count,
                           rows.starts.data(),
                           columns.data(),
                           rows.values.data(),
                           (*b).data(),
                           (*x).data(),
                           task.stopping.tolerance,
                           task.stopping.maximumIterations,
                           task.method.petscType,
                           task.method.preconditionedFrom == MethodOption::Side::Left,
                           task.restartLength};
  PetscResult result{};
  if (solve(&system, &result) != 0) throw std::runtime_error("PETSc has failed");
  copyOut(*x, *task.problem->getLHS());

  Report report;
  if (result.converged) report.reason = StopReason::Converged;
  report.iterations = result.iterations;
  report.solveSeconds = result.seconds;
  return report;
}

}  // namespace ESR
