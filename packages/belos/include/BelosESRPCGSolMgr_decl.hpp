#pragma once

#include "ESR_SolverBase.hpp"

namespace Belos {

/// "ESR PCG": preconditioned conjugate gradients, in place of PseudoBlockCGSolMgr.
template <class ScalarType, class MV, class OP>
class ESRPCGSolMgr : public ESR::SolverBase {
  static_assert(isCompiledFor<MV, OP>,
                "ESR is compiled for double with Tpetra's default ordinals and node");

 public:
  ESRPCGSolMgr() : ESRPCGSolMgr(Teuchos::null, Teuchos::null) {}
  ESRPCGSolMgr(const Teuchos::RCP<Problem>& problem,
               const Teuchos::RCP<Teuchos::ParameterList>& parameters)
      : SolverBase("ESR PCG", problem, parameters) {}
};

}  // namespace Belos
