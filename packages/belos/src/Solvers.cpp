#include "belos/Solvers.hpp"

#include <BelosSolverFactory.hpp>

#include "BelosESRBiCGStabSolMgr.hpp"
#include "BelosESRFixedPointSolMgr.hpp"
#include "BelosESRGmresSolMgr.hpp"
#include "BelosESRMinresSolMgr.hpp"
#include "BelosESRPCGSolMgr.hpp"
#include "Registration.hpp"
#include "methods/BiCGStab.hpp"
#include "methods/FixedPoint.hpp"
#include "methods/Gmres.hpp"
#include "methods/Minres.hpp"
#include "methods/PipelinedCg.hpp"
#include "solver/ParameterReader.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

template <template <class, class, class> class Solver>
Teuchos::RCP<SolverBase> make() {
  return Teuchos::rcp(new Solver<Scalar, MultiVector, Operator>);
}

class Factory final : public Belos::CustomSolverFactory<Scalar, MultiVector, Operator> {
 public:
  Teuchos::RCP<SolverManager> getSolver(
      const std::string& name, const Teuchos::RCP<Teuchos::ParameterList>& parameters) override {
    if (!isSupported(name)) return Teuchos::null;
    const Teuchos::RCP<SolverBase> solver = solverKind(name).make();
    solver->setParameters(parameters);
    return solver;
  }
  int numSupportedSolvers() const override { return static_cast<int>(solverKinds().size()); }
  std::vector<std::string> supportedSolverNames() const override { return solverNames(); }
  bool isSupported(const std::string& name) const override {
    const std::vector<std::string> names = solverNames();
    return std::any_of(names.begin(), names.end(),
                       [&](const std::string& each) { return equalIgnoringCase(name, each); });
  }
};

}  // namespace

const std::vector<SolverKind>& solverKinds() {
  static const std::vector<SolverKind> kinds{
      {PipelinedCg::method(), "ESRPCGSolMgr", make<Belos::ESRPCGSolMgr>},
      {BiCGStab::method(), "ESRBiCGStabSolMgr", make<Belos::ESRBiCGStabSolMgr>},
      {Gmres::method(), "ESRGmresSolMgr", make<Belos::ESRGmresSolMgr>},
      {Minres::method(), "ESRMinresSolMgr", make<Belos::ESRMinresSolMgr>},
      {FixedPoint::method(), "ESRFixedPointSolMgr", make<Belos::ESRFixedPointSolMgr>},
  };
  return kinds;
}

const SolverKind& solverKind(const std::string& name) {
  for (const SolverKind& kind : solverKinds()) {
    if (equalIgnoringCase(name, kind.name())) return kind;
  }
  throw InvalidInput("ESR: there is no solver \"" + name + "\"");
}

void addToBelosFactory() {
  Belos::SolverFactory<Scalar, MultiVector, Operator>().addFactory(Teuchos::rcp(new Factory));
}

}  // namespace ESR::ESR_INSTANCE
