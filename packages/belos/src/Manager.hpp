// What Belos::ESRPCGSolMgr does, apart from its template parameters.
#pragma once

#include <optional>

#include "ESR_Callbacks.hpp"
#include "ESR_Context.hpp"
#include "ESR_Outcome.hpp"
#include "Parameters.hpp"

namespace ESR {

struct Request;

namespace Details {

class Manager {
 public:
  Manager() : parameters_(readParameters({})) {}
  ~Manager() { leaveContext(); }
  Manager(const Manager&) = delete;
  Manager& operator=(const Manager&) = delete;

  void setParameters(const Teuchos::ParameterList& changes);
  Teuchos::RCP<const Teuchos::ParameterList> currentParameters() const;
  void setContext(const Teuchos::RCP<Context>& context);

  Belos::ReturnType solve();
  // On a drafted spare: takes part in the rest of the solve that the other ranks are in.
  void join();
  const Outcome& lastOutcome() const;

  Teuchos::RCP<LinearProblem> problem;
  Callbacks callbacks;
  ObserverList observers;
  std::optional<Outcome> outcome;

 private:
  Request requestWithoutProblem() const;
  Request requestFromProblem() const;
  void checkContextFits(MPI_Comm comm) const;
  // Sets `outcome`, and returns X on the final communicator.
  Teuchos::RCP<MultiVector> run(Job& job, const Request& request);
  void leaveContext();

  Teuchos::ParameterList given_;
  Parameters parameters_;
  Teuchos::RCP<Context> context_;
  int activity_ = 0;
  std::exception_ptr joinError_;
};

}  // namespace Details
}  // namespace ESR
