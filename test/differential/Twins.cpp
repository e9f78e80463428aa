#include "Twins.hpp"

#include <BelosBiCGStabSolMgr.hpp>
#include <BelosBlockGmresSolMgr.hpp>
#include <BelosFixedPointSolMgr.hpp>
#include <BelosMinresSolMgr.hpp>
#include <BelosPseudoBlockCGSolMgr.hpp>
#include <BelosPseudoBlockGmresSolMgr.hpp>

namespace ESR::Test {

Twin twinFor(int seed) {
  constexpr std::array all{
      Twin::Gmres, Twin::FlexibleGmres, Twin::BiCGStab, Twin::Minres, Twin::FixedPoint,
      Twin::Cg,    Twin::Gmres,         Twin::Cg};
  return all.at(seed / 8 % all.size());
}

const char* solverNameOf(Twin twin) {
  constexpr std::array names{"ESR GMRES",  "ESR GMRES",       "ESR BiCGStab",
                             "ESR MINRES", "ESR Fixed Point", "ESR PCG"};
  return names.at(static_cast<int>(twin));
}

std::unique_ptr<SolverManager> makeStock(Twin twin, const Teuchos::RCP<LinearProblem>& problem,
                                         const Teuchos::RCP<Teuchos::ParameterList>& list) {
  using namespace Belos;
  switch (twin) {
    case Twin::Gmres:
      return std::make_unique<PseudoBlockGmresSolMgr<Scalar, MultiVector, Operator>>(problem, list);
    case Twin::FlexibleGmres:
      return std::make_unique<BlockGmresSolMgr<Scalar, MultiVector, Operator>>(problem, list);
    case Twin::BiCGStab:
      return std::make_unique<BiCGStabSolMgr<Scalar, MultiVector, Operator>>(problem, list);
    case Twin::Minres:
      return std::make_unique<MinresSolMgr<Scalar, MultiVector, Operator>>(problem, list);
    case Twin::FixedPoint:
      return std::make_unique<FixedPointSolMgr<Scalar, MultiVector, Operator>>(problem, list);
    default:
      return std::make_unique<PseudoBlockCGSolMgr<Scalar, MultiVector, Operator>>(problem, list);
  }
}

}  // namespace ESR::Test
