// The unprotected solvers that ESR is compared with.
#pragma once

#include "Command.hpp"
#include "ESR_Job.hpp"
#include "Methods.hpp"
#include "belos/Parameters.hpp"
#include "belos/Solvers.hpp"

namespace ESR {

bool isInModule(const std::string& solver);
bool hasModule(const std::string& library);

}  // namespace ESR

namespace ESR::ESR_INSTANCE {

// Collective. As for ESR, solveSeconds includes building the preconditioner.
Outcome solveWithPeer(const SolveOptions& options, const Job& job,
                      const Teuchos::RCP<LinearProblem>& problem,
                      const Teuchos::ParameterList& list, Observer& observer);

// What a peer is given. The problem has its preconditioner, except in a module.
struct PeerTask {
  const MethodOption& method;
  Teuchos::RCP<LinearProblem> problem;
  Teuchos::RCP<const CrsMatrix> matrix;
  Stopping stopping;
  int restartLength;
  std::function<void()> iterated;
};

std::unique_ptr<SolverManager> makeBelosTwin(const MethodOption& method,
                                             const Teuchos::RCP<LinearProblem>& problem,
                                             const Teuchos::RCP<Teuchos::ParameterList>& list);

// Each sets the reason, the iterations, the achieved tolerance and the seconds.
Report solveWithBelos(const PeerTask& task, const Teuchos::ParameterList& list,
                      bool singleReduction);

// The rest are compiled for double alone.
// Writes x, r and p to a file in `directory`, every `period` iterations.
Report solveWithCheckpoints(const PeerTask& task, const std::string& directory, int period);
Report solveWithTransactions(const PeerTask& task, const Job& job, const std::string& directory);
// With Jacobi. `solver` is hypre, petsc, or petsc and a format, as in petsc-baij.
Report solveInModule(const PeerTask& task, const std::string& solver, int blockSize);

}  // namespace ESR::ESR_INSTANCE
