// The values of --method.
#pragma once

#include "belos/Solvers.hpp"

namespace ESR {

struct MethodOption {
  std::string word;
  std::string solver;  // ESR's
  std::unique_ptr<SolverManager> (*makeBelosTwin)(const Teuchos::RCP<LinearProblem>& problem,
                                                  const Teuchos::RCP<Teuchos::ParameterList>& list);
  int productsPerIteration;
  const char* petscType;

  // Such a method takes its preconditioner from the left, and the others from the right.
  bool needsSymmetry() const { return solverKind(solver).method.needsSymmetry; }
};

const std::vector<MethodOption>& methodOptions();
const MethodOption& methodOption(const std::string& word);

}  // namespace ESR
