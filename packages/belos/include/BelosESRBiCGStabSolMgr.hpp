#pragma once

#include "ESR_SolverBase.hpp"

namespace Belos {

/// "ESR BiCGStab", for a nonsymmetric A, in place of BiCGStabSolMgr. It applies any preconditioner
/// from the right, so that it tests the residual of A x = b itself.
template <class ScalarType, class MV, class OP>
class ESRBiCGStabSolMgr : public ESR::SolverBase {
  static_assert(isCompiledFor<MV, OP>,
                "ESR is compiled for double with Tpetra's default ordinals and node");

 public:
  ESRBiCGStabSolMgr() : ESRBiCGStabSolMgr(Teuchos::null, Teuchos::null) {}
  ESRBiCGStabSolMgr(const Teuchos::RCP<Problem>& problem,
                    const Teuchos::RCP<Teuchos::ParameterList>& parameters)
      : SolverBase("ESR BiCGStab", problem, parameters) {}
};

}  // namespace Belos
