#pragma once

#include "ESR_SolverBase.hpp"

namespace Belos {

/// "ESR GMRES", in place of PseudoBlockGmresSolMgr, and with "Flexible Gmres" of BlockGmresSolMgr.
/// It applies the problem's preconditioners from their own sides, and a listed one from the right.
template <class ScalarType, class MV, class OP>
class ESRGmresSolMgr : public ESR::SolverBase {
  static_assert(isCompiledFor<MV, OP>,
                "ESR is compiled for double with Tpetra's default ordinals and node");

 public:
  ESRGmresSolMgr() : ESRGmresSolMgr(Teuchos::null, Teuchos::null) {}
  ESRGmresSolMgr(const Teuchos::RCP<Problem>& problem,
                 const Teuchos::RCP<Teuchos::ParameterList>& parameters)
      : SolverBase("ESR GMRES", problem, parameters) {}
};

}  // namespace Belos
