// Instantiates the solver, and makes Belos find it by name.
#include <BelosSolverFactory.hpp>
#include <mutex>

#include "BelosESRPCGSolMgr_def.hpp"

template class Belos::ESRPCGSolMgr<ESR::Scalar, ESR::MultiVector, ESR::Operator>;

namespace ESR {
namespace {

using SolMgr = Belos::ESRPCGSolMgr<Scalar, MultiVector, Operator>;
constexpr const char* solverName = "ESR PCG";

class Factory final : public Belos::CustomSolverFactory<Scalar, MultiVector, Operator> {
 public:
  Teuchos::RCP<SolverManager> getSolver(
      const std::string& name, const Teuchos::RCP<Teuchos::ParameterList>& parameters) override {
    if (!isSupported(name)) return Teuchos::null;
    return Teuchos::rcp(new SolMgr(Teuchos::null, parameters));
  }
  int numSupportedSolvers() const override { return 1; }
  std::vector<std::string> supportedSolverNames() const override { return {solverName}; }
  bool isSupported(const std::string& name) const override {
    return equalIgnoringCase(name, solverName);
  }
};

}  // namespace

void registerSolver() {
  static std::once_flag once;
  std::call_once(once, [] {
    Belos::SolverFactory<Scalar, MultiVector, Operator>().addFactory(Teuchos::rcp(new Factory));
  });
}

const Outcome& lastOutcome(const SolverManager& solver) {
  const auto* ours = dynamic_cast<const SolMgr*>(&solver);
  if (ours == nullptr) throw InvalidInput("ESR: lastOutcome() needs a solver made as \"ESR PCG\"");
  return ours->lastOutcome();
}

}  // namespace ESR
