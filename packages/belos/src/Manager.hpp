// What a SolverBase does.
#pragma once

#include <optional>

#include <Teuchos_Time.hpp>
#include "app/ContextState.hpp"
#include "belos/Parameters.hpp"
#include "belos/Solvers.hpp"

namespace ESR::ESR_INSTANCE {

struct Carryover;
struct OwnJob;
struct ProblemExtras;
struct Request;
struct Solution;

// Does not communicate.
ProblemExtras extrasOf(const Teuchos::RCP<const LinearProblem>& problem);

class Manager : public ContextSolver {
 public:
  explicit Manager(const SolverKind& chosen);
  ~Manager() override;
  Manager(const Manager&) = delete;
  Manager& operator=(const Manager&) = delete;

  void setParameters(const Teuchos::ParameterList& changes);
  Teuchos::RCP<const Teuchos::ParameterList> currentParameters() const;
  void setContext(const Teuchos::RCP<ContextState>& context);

  Belos::ReturnType solve();
  std::exception_ptr join() override;
  void forgetOutcome() override { outcome.reset(); }
  const Outcome& lastOutcome() const;
  Teuchos::RCP<Teuchos::Time> timer() const;
  const std::string& poolDirectory() const override { return parameters_.settings.nvram.directory; }

  const SolverKind& kind;
  Teuchos::RCP<LinearProblem> problem;
  Callbacks callbacks;
  PreconditionerFactory preconditionerFactory;
  ObserverList observers;
  std::optional<Outcome> outcome;

 private:
  Request requestWithoutProblem() const;
  Request requestFromProblem() const;
  void checkContextFits(MPI_Comm comm) const;
  // Sets `outcome`, and returns X on the final communicator.
  Teuchos::RCP<MultiVector> run(const Request& request);
  Solution solveOrReturnToCommit(Job& job, const Request& request);
  void solveProblem();
  [[noreturn]] void reenter() const;
  bool sparesKnowIt() const { return activity_ < firstStandInActivity; }
  Belos::ReturnType statusOfOutcome() const;
  bool insideRun() const { return !context_.is_null() && context_->running_; }
  Carryover& carryover() const;
  void leaveContext();

  Teuchos::ParameterList given_;
  Parameters parameters_;
  Teuchos::RCP<ContextState> context_;
  std::unique_ptr<Carryover> inContext_;
  std::unique_ptr<OwnJob> ownJob_;
  int activity_ = 0;
  bool sparesKnowDirectory_ = true;
};

}  // namespace ESR::ESR_INSTANCE
