#pragma once

#include <Teuchos_AbstractFactory.hpp>
#include <Thyra_LinearOpWithSolveFactoryBase.hpp>

#include "BelosESRPCGSolMgr.hpp"

namespace ESR {

/// Makes the Thyra solvers whose parameters are those of the solver `name`. With a `context` that
/// has spares, create each on all ranks before Context::run(), or set "Re-enter After Failure".
Teuchos::RCP<const Teuchos::AbstractFactory<Thyra::LinearOpWithSolveFactoryBase<double>>>
thyraFactory(const Teuchos::RCP<Context>& context = Teuchos::null,
             const std::string& name = "ESR PCG");

/// Adds solverNames() to the "Linear Solver Type"s of a Stratimikos::DefaultLinearSolverBuilder.
template <class Builder>
void registerSolver(Builder& builder, const Teuchos::RCP<Context>& context = Teuchos::null) {
  for (const std::string& name : solverNames())
    builder.setLinearSolveStrategyFactory(thyraFactory(context, name), name);
}

/// Throws InvalidInput if `solver` is not ESR's.
void addObserver(Thyra::LinearOpWithSolveBase<double>& solver,
                 const std::shared_ptr<Observer>& observer);

/// Throws InvalidInput if `solver` is not ESR's, or no solve has ended yet.
const Outcome& lastOutcome(const Thyra::LinearOpWithSolveBase<double>& solver);
inline const Outcome& lastOutcome(
    const Teuchos::RCP<Thyra::LinearOpWithSolveBase<double>>& solver) {
  return lastOutcome(*solver);
}

}  // namespace ESR
