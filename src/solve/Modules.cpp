#include <dlfcn.h>

#include <filesystem>

#include "Peers.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"
#include "modules/Module.hpp"

namespace ESR {
namespace {

std::filesystem::path modulePath(const std::string& library) {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path() /
         ESR_MODULE_DIRECTORY / ("libesr_" + library + ".so");
}

}  // namespace

bool hasModule(const std::string& library) {
  return std::filesystem::exists(modulePath(library));
}

bool isInModule(const std::string& solver) {
  return solver == "hypre" || solver.rfind("petsc", 0) == 0;
}

Report ForDouble::solveInModule(const PeerTask& task, const std::string& solver, int blockSize) {
  const std::size_t dash = solver.find('-');
  const std::string library = solver.substr(0, dash);
  const std::string format = dash == std::string::npos ? "aij" : solver.substr(dash + 1);
  const std::string name = library == "petsc" ? "PETSc" : library;
  if (!hasModule(library)) throw InvalidInput("this ESR was built without " + name);
  void* module = dlopen(modulePath(library).c_str(), RTLD_NOW);
  if (module == nullptr) throw InvalidInput(dlerror());
  const auto solve =
      reinterpret_cast<decltype(&esrSolveInModule)>(dlsym(module, "esrSolveInModule"));

  GlobalRows rows;
  rows.append(*task.matrix);
  const std::vector<long long> columns(rows.columns.begin(), rows.columns.end());
  const int count = localRows(*task.matrix->getRowMap());
  const OwnedColumns b(count, 1);
  const OwnedColumns x(count, 1);
  copyIn(*task.problem->getRHS(), *b);
  const ModuleSystem system{rawComm(*task.matrix->getComm()),
                            count,
                            rows.starts.data(),
                            columns.data(),
                            rows.values.data(),
                            (*b).data(),
                            (*x).data(),
                            task.stopping.tolerance,
                            task.stopping.maximumIterations,
                            task.method.petscType,
                            format.c_str(),
                            blockSize,
                            task.method.preconditionedFrom == MethodOption::Side::Left,
                            task.restartLength};
  ModuleResult result{};
  if (solve(&system, &result) != 0) throw std::runtime_error(name + " has failed");
  copyOut(*x, *task.problem->getLHS());

  Report report;
  if (result.converged) report.reason = StopReason::Converged;
  report.iterations = result.iterations;
  report.solveSeconds = result.seconds;
  return report;
}

}  // namespace ESR
