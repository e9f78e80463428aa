// The solvers that ESR has.
#pragma once

#include "ESR_SolverBase.hpp"
#include "solver/Method.hpp"
#include "solver/PreconditionerSource.hpp"

namespace ESR::ESR_INSTANCE {

using LinearProblem = BasicLinearProblem<Scalar>;
using Outcome = BasicOutcome<Scalar>;
using SolverBase = BasicSolverBase<Scalar>;
using SolverManager = BasicSolverManager<Scalar>;

struct SolverKind {
  const Method& method;
  std::string className;
  Teuchos::RCP<SolverBase> (*make)();

  std::string name() const { return "ESR " + method.name; }
};

const std::vector<SolverKind>& solverKinds();
// Ignores case. Throws InvalidInput if there is none.
const SolverKind& solverKind(const std::string& name);

void setPreconditionerFactory(SolverBase& solver, PreconditionerFactory factory);

}  // namespace ESR::ESR_INSTANCE
