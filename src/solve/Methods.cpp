#include "Methods.hpp"

#include <BelosBiCGStabSolMgr.hpp>
#include <BelosBlockGmresSolMgr.hpp>
#include <BelosFixedPointSolMgr.hpp>
#include <BelosMinresSolMgr.hpp>
#include <BelosPseudoBlockCGSolMgr.hpp>
#include <BelosPseudoBlockGmresSolMgr.hpp>

namespace ESR {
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

const std::vector<MethodOption>& methodOptions() {
  using namespace Belos;
  using Side = MethodOption::Side;
  using MV = MultiVector;
  using OP = Operator;
  static const std::vector<MethodOption> options{
      {"cg", "ESR PCG", makeTwin<PseudoBlockCGSolMgr<Scalar, MV, OP>>, 1, "cg", Side::Left},
      {"gmres", "ESR GMRES", makeTwin<PseudoBlockGmresSolMgr<Scalar, MV, OP>>, 1, "gmres"},
      {"fgmres", "ESR GMRES", makeTwin<BlockGmresSolMgr<Scalar, MV, OP>>, 1, "fgmres"},
      {"bicgstab", "ESR BiCGStab", makeTwin<BiCGStabSolMgr<Scalar, MV, OP>>, 2, "bcgs"},
      {"minres", "ESR MINRES", makeTwin<MinresSolMgr<Scalar, MV, OP>>, 1, "minres", Side::Left},
      {"richardson", "ESR Fixed Point", makeTwin<FixedPointSolMgr<Scalar, MV, OP>>, 1, "richardson",
       Side::Left},
  };
  return options;
}

const MethodOption& methodOption(const std::string& word) {
  for (const MethodOption& option : methodOptions()) {
    if (option.word == word) return option;
  }
  throw InvalidInput("there is no --method=" + word);
}

}  // namespace ESR
