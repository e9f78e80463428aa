#include <BelosBiCGStabSolMgr.hpp>
#include <BelosBlockGmresSolMgr.hpp>
#include <BelosFixedPointSolMgr.hpp>
#include <BelosMinresSolMgr.hpp>
#include <BelosPseudoBlockCGSolMgr.hpp>
#include <BelosPseudoBlockGmresSolMgr.hpp>

#include "Peers.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// It is given only the names that it knows, as MINRES refuses others.
template <class Twin>
std::unique_ptr<SolverManager> makeTwin(const Teuchos::RCP<LinearProblem>& problem,
                                        const Teuchos::RCP<Teuchos::ParameterList>& list) {
  if constexpr (std::is_same_v<Twin, Belos::MinresSolMgr<Scalar, MultiVector, Operator>>) {
    const auto valid = Twin::defaultParameters();
    const auto known = Teuchos::parameterList();
    for (auto entry = list->begin(); entry != list->end(); ++entry) {
      if (valid->isParameter(list->name(entry)))
        known->setEntry(list->name(entry), list->entry(entry));
    }
    return std::make_unique<Twin>(problem, known);
  }
  return std::make_unique<Twin>(problem, list);
}

}  // namespace

std::unique_ptr<SolverManager> makeBelosTwin(const MethodOption& method,
                                             const Teuchos::RCP<LinearProblem>& problem,
                                             const Teuchos::RCP<Teuchos::ParameterList>& list) {
  using MV = MultiVector;
  using OP = Operator;
  static const std::map<std::string, decltype(&makeTwin<Belos::MinresSolMgr<Scalar, MV, OP>>)>
      makers{{"cg", makeTwin<Belos::PseudoBlockCGSolMgr<Scalar, MV, OP>>},
             {"gmres", makeTwin<Belos::PseudoBlockGmresSolMgr<Scalar, MV, OP>>},
             {"fgmres", makeTwin<Belos::BlockGmresSolMgr<Scalar, MV, OP>>},
             {"bicgstab", makeTwin<Belos::BiCGStabSolMgr<Scalar, MV, OP>>},
             {"minres", makeTwin<Belos::MinresSolMgr<Scalar, MV, OP>>},
             {"richardson", makeTwin<Belos::FixedPointSolMgr<Scalar, MV, OP>>}};
  return makers.at(method.word)(problem, list);
}

}  // namespace ESR::ESR_INSTANCE
