#include "Methods.hpp"

#include <BelosBiCGStabSolMgr.hpp>
#include <BelosPseudoBlockCGSolMgr.hpp>

namespace ESR {
namespace {

template <class Twin>
std::unique_ptr<SolverManager> makeTwin(const Teuchos::RCP<LinearProblem>& problem,
                                        const Teuchos::RCP<Teuchos::ParameterList>& list) {
  return std::make_unique<Twin>(problem, list);
}

}  // namespace

const std::vector<MethodOption>& methodOptions() {
  static const std::vector<MethodOption> options{
      {"cg", "ESR PCG", makeTwin<Belos::PseudoBlockCGSolMgr<Scalar, MultiVector, Operator>>, 1,
       "cg"},
      {"bicgstab", "ESR BiCGStab", makeTwin<Belos::BiCGStabSolMgr<Scalar, MultiVector, Operator>>,
       2, "bcgs"},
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
