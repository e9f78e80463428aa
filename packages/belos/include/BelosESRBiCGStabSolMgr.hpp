#pragma once

#include "ESR_SolverBase.hpp"

namespace Belos {

/// "ESR BiCGStab", for a nonsymmetric A, in place of BiCGStabSolMgr. It applies any preconditioner
/// from the right, so that it tests the residual of A x = b itself.
template <class ScalarType, class MV, class OP>
class ESRBiCGStabSolMgr : public ESR::SolverBaseFor<ScalarType, MV, OP> {
 public:
  ESRBiCGStabSolMgr() : ESRBiCGStabSolMgr(Teuchos::null, Teuchos::null) {}
  ESRBiCGStabSolMgr(const Teuchos::RCP<LinearProblem<ScalarType, MV, OP>>& problem,
                    const Teuchos::RCP<Teuchos::ParameterList>& parameters)
      : ESR::SolverBaseFor<ScalarType, MV, OP>("ESR BiCGStab", problem, parameters) {}
};

}  // namespace Belos
