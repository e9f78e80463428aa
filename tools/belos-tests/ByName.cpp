// Has Belos' factory give ESR for the names of its solvers, and then runs the test.
#include <BelosESRPCGSolMgr.hpp>
#include <BelosSolverFactory.hpp>
#include <cstdio>
#include <map>

int mainOfTest(int argc, char** argv);

namespace {

int solversMade = 0;

class StandIn final : public Belos::CustomSolverFactory<double, ESR::MultiVector, ESR::Operator> {
 public:
  Teuchos::RCP<ESR::SolverManager> getSolver(
      const std::string& name, const Teuchos::RCP<Teuchos::ParameterList>& parameters) override {
    if (!isSupported(name)) return Teuchos::null;
    ++solversMade;
    const auto solver = ESR::makeSolver(standIns_.at(name));
    solver->setParameters(parameters);
    return solver;
  }
  int numSupportedSolvers() const override { return static_cast<int>(standIns_.size()); }
  std::vector<std::string> supportedSolverNames() const override {
    std::vector<std::string> names;
    for (const auto& [name, standIn] : standIns_) names.push_back(name);
    return names;
  }
  bool isSupported(const std::string& name) const override { return standIns_.count(name) != 0; }

 private:
  std::map<std::string, std::string> standIns_{{"CG", "ESR PCG"},
                                               {"BLOCK CG", "ESR PCG"},
                                               {"PSEUDOBLOCK CG", "ESR PCG"},
                                               {"TPETRA CG", "ESR PCG"},
                                               {"GMRES", "ESR GMRES"},
                                               {"BLOCK GMRES", "ESR GMRES"},
                                               {"PSEUDOBLOCK GMRES", "ESR GMRES"},
                                               {"TPETRA GMRES", "ESR GMRES"},
                                               {"BICGSTAB", "ESR BiCGStab"},
                                               {"MINRES", "ESR MINRES"},
                                               {"FIXED POINT", "ESR Fixed Point"}};
};

}  // namespace

int main(int argc, char** argv) {
  Belos::SolverFactory<double, ESR::MultiVector, ESR::Operator>().addFactory(
      Teuchos::rcp(new StandIn));
  const int status = mainOfTest(argc, argv);
  std::printf("ESR stood in %d times for a solver made by name\n", solversMade);
  return status;
}
