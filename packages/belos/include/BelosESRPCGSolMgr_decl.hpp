#pragma once

#include "ESR_SolverBase.hpp"

namespace Belos {

/// "ESR PCG": preconditioned conjugate gradients, in place of PseudoBlockCGSolMgr.
template <class ScalarType, class MV, class OP>
class ESRPCGSolMgr : public ESR::SolverBaseFor<ScalarType, MV, OP> {
 public:
  ESRPCGSolMgr() : ESRPCGSolMgr(Teuchos::null, Teuchos::null) {}
  ESRPCGSolMgr(const Teuchos::RCP<LinearProblem<ScalarType, MV, OP>>& problem,
               const Teuchos::RCP<Teuchos::ParameterList>& parameters)
      : ESR::SolverBaseFor<ScalarType, MV, OP>("ESR PCG", problem, parameters) {}
};

}  // namespace Belos
