#pragma once

#include "ESR_SolverBase.hpp"

namespace Belos {

/// "ESR MINRES", for a symmetric A that may be indefinite, in place of MinresSolMgr. Any
/// preconditioner must be positive definite.
template <class ScalarType, class MV, class OP>
class ESRMinresSolMgr : public ESR::SolverBaseFor<ScalarType, MV, OP> {
 public:
  ESRMinresSolMgr() : ESRMinresSolMgr(Teuchos::null, Teuchos::null) {}
  ESRMinresSolMgr(const Teuchos::RCP<LinearProblem<ScalarType, MV, OP>>& problem,
                  const Teuchos::RCP<Teuchos::ParameterList>& parameters)
      : ESR::SolverBaseFor<ScalarType, MV, OP>("ESR MINRES", problem, parameters) {}
};

}  // namespace Belos
