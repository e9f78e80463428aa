// Has Belos' factory give ESR for the names of its CG solvers, and then runs the test.
#include <BelosESRPCGSolMgr.hpp>
#include <BelosSolverFactory.hpp>
#include <algorithm>
#include <cstdio>

int mainOfTest(int argc, char** argv);

namespace {

int solversMade = 0;

class StandIn final : public Belos::CustomSolverFactory<double, ESR::MultiVector, ESR::Operator> {
 public:
  Teuchos::RCP<ESR::SolverManager> getSolver(
      const std::string& name, const Teuchos::RCP<Teuchos::ParameterList>& parameters) override {
    if (!isSupported(name)) return Teuchos::null;
    ++solversMade;
    return Teuchos::rcp(new Belos::ESRPCGSolMgr<double, ESR::MultiVector, ESR::Operator>(
        Teuchos::null, parameters));
  }
  int numSupportedSolvers() const override { return static_cast<int>(names_.size()); }
  std::vector<std::string> supportedSolverNames() const override { return names_; }
  bool isSupported(const std::string& name) const override {
    return std::find(names_.begin(), names_.end(), name) != names_.end();
  }

 private:
  std::vector<std::string> names_{"CG", "BLOCK CG", "PSEUDOBLOCK CG", "TPETRA CG"};
};

}  // namespace

int main(int argc, char** argv) {
  Belos::SolverFactory<double, ESR::MultiVector, ESR::Operator>().addFactory(
      Teuchos::rcp(new StandIn));
  const int status = mainOfTest(argc, argv);
  std::printf("ESR stood in %d times for a solver made by name\n", solversMade);
  return status;
}
