#pragma once

#include "ESR_SolverBase.hpp"

namespace Belos {

/// "ESR MINRES", for a symmetric A that may be indefinite, in place of MinresSolMgr. Any
/// preconditioner must be positive definite.
template <class ScalarType, class MV, class OP>
class ESRMinresSolMgr : public ESR::SolverBase {
  static_assert(isCompiledFor<MV, OP>,
                "ESR is compiled for double with Tpetra's default ordinals and node");

 public:
  ESRMinresSolMgr() : ESRMinresSolMgr(Teuchos::null, Teuchos::null) {}
  ESRMinresSolMgr(const Teuchos::RCP<Problem>& problem,
                  const Teuchos::RCP<Teuchos::ParameterList>& parameters)
      : SolverBase("ESR MINRES", problem, parameters) {}
};

}  // namespace Belos
