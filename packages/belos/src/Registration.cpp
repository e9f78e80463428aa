#include "Registration.hpp"

#include <mutex>

#include "belos/Solvers.hpp"

namespace ESR {

std::vector<std::string> solverNames() {
  std::vector<std::string> names;
  for (const SolverKind& kind : solverKinds()) names.push_back(kind.name());
  return names;
}

void registerSolver() {
  static std::once_flag once;
  std::call_once(once, [] {
    ForDouble::addToBelosFactory();
    if constexpr (isCompiledFor<float>) ForFloat::addToBelosFactory();
    if constexpr (isCompiledFor<std::complex<double>>) ForComplex::addToBelosFactory();
  });
}

}  // namespace ESR
