#pragma once

#include "ESR_SolverBase.hpp"

namespace Belos {

/// "ESR GMRES", in place of PseudoBlockGmresSolMgr, and with "Flexible Gmres" of BlockGmresSolMgr.
/// It applies the problem's preconditioners from their own sides, and a listed one from the right.
template <class ScalarType, class MV, class OP>
class ESRGmresSolMgr : public ESR::SolverBaseFor<ScalarType, MV, OP> {
 public:
  ESRGmresSolMgr() : ESRGmresSolMgr(Teuchos::null, Teuchos::null) {}
  ESRGmresSolMgr(const Teuchos::RCP<LinearProblem<ScalarType, MV, OP>>& problem,
                 const Teuchos::RCP<Teuchos::ParameterList>& parameters)
      : ESR::SolverBaseFor<ScalarType, MV, OP>("ESR GMRES", problem, parameters) {}
};

}  // namespace Belos
