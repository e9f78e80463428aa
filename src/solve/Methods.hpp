// The values of --method.
#pragma once

#include "belos/Solvers.hpp"

namespace ESR {

struct MethodOption {
  enum class Side { Left, Right };

  std::string word;
  std::string solver;  // ESR's
  std::unique_ptr<SolverManager> (*makeBelosTwin)(const Teuchos::RCP<LinearProblem>& problem,
                                                  const Teuchos::RCP<Teuchos::ParameterList>& list);
  int productsPerIteration;
  const char* petscType;
  Side preconditionedFrom = Side::Right;

  bool isGmres() const { return solverKind(solver).method.hasCycles; }
  bool needsSymmetry() const { return solverKind(solver).method.needsSymmetry; }
};

const std::vector<MethodOption>& methodOptions();
const MethodOption& methodOption(const std::string& word);

}  // namespace ESR
