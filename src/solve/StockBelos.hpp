// --solver=belos: the unprotected solver that ESR replaces, on the same problem.
#pragma once

#include "ESR_Job.hpp"
#include "ESR_Outcome.hpp"

namespace ESR {

// Collective. The time is that of Belos' solve() alone, without the preconditioner's set-up.
Outcome solveWithStockBelos(const Job& job, const Teuchos::RCP<LinearProblem>& problem,
                            const Teuchos::ParameterList& parameters, Observer& observer);

}  // namespace ESR
