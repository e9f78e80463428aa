// What a Belos::LinearProblem has to say beyond its operators and vectors.
#pragma once

#include "ESR_Outcome.hpp"
#include "solver/Request.hpp"

namespace ESR {

// Does not communicate.
ProblemExtras extrasOf(const Teuchos::RCP<const LinearProblem>& problem);

}  // namespace ESR
