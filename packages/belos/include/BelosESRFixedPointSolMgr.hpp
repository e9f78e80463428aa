#pragma once

#include "ESR_SolverBase.hpp"

namespace Belos {

/// "ESR Fixed Point", in place of FixedPointSolMgr. With one of Ifpack2's relaxations as the
/// preconditioner it is Jacobi, Gauss-Seidel or SOR.
template <class ScalarType, class MV, class OP>
class ESRFixedPointSolMgr : public ESR::SolverBaseFor<ScalarType, MV, OP> {
 public:
  ESRFixedPointSolMgr() : ESRFixedPointSolMgr(Teuchos::null, Teuchos::null) {}
  ESRFixedPointSolMgr(const Teuchos::RCP<LinearProblem<ScalarType, MV, OP>>& problem,
                      const Teuchos::RCP<Teuchos::ParameterList>& parameters)
      : ESR::SolverBaseFor<ScalarType, MV, OP>("ESR Fixed Point", problem, parameters) {}
};

}  // namespace Belos
