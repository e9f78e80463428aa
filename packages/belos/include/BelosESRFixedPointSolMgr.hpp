#pragma once

#include "ESR_SolverBase.hpp"

namespace Belos {

/// "ESR Fixed Point", in place of FixedPointSolMgr. With one of Ifpack2's relaxations as the
/// preconditioner it is Jacobi, Gauss-Seidel or SOR.
template <class ScalarType, class MV, class OP>
class ESRFixedPointSolMgr : public ESR::SolverBase {
  static_assert(isCompiledFor<MV, OP>,
                "ESR is compiled for double with Tpetra's default ordinals and node");

 public:
  ESRFixedPointSolMgr() : ESRFixedPointSolMgr(Teuchos::null, Teuchos::null) {}
  ESRFixedPointSolMgr(const Teuchos::RCP<Problem>& problem,
                      const Teuchos::RCP<Teuchos::ParameterList>& parameters)
      : SolverBase("ESR Fixed Point", problem, parameters) {}
};

}  // namespace Belos
