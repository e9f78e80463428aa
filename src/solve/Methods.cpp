#include "Methods.hpp"

#include "belos/Solvers.hpp"

namespace ESR {

bool MethodOption::isGmres() const {
  return solverKind(solver).method.hasCycles;
}

bool MethodOption::needsSymmetry() const {
  return solverKind(solver).method.needsSymmetry;
}

const std::vector<MethodOption>& methodOptions() {
  using Side = MethodOption::Side;
  static const std::vector<MethodOption> options{
      {"cg", "ESR PCG", 1, "cg", Side::Left},
      {"gmres", "ESR GMRES", 1, "gmres"},
      {"fgmres", "ESR GMRES", 1, "fgmres"},
      {"bicgstab", "ESR BiCGStab", 2, "bcgs"},
      {"minres", "ESR MINRES", 1, "minres", Side::Left},
      {"richardson", "ESR Fixed Point", 1, "richardson", Side::Left},
  };
  return options;
}

const MethodOption& methodOption(const std::string& word) {
  for (const MethodOption& option : methodOptions()) {
    if (option.word == word) return option;
  }
  throw InvalidInput("there is no --method=" + word);
}

}  // namespace ESR
