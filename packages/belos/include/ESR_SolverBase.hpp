#pragma once

#include <BelosSolverManager.hpp>
#include <type_traits>

#include "ESR_Callbacks.hpp"
#include "ESR_Context.hpp"
#include "ESR_Outcome.hpp"

namespace ESR {

namespace Details {
struct SolverAccess;
}

using SolverManager = Belos::SolverManager<Scalar, MultiVector, Operator>;

/// What all of ESR's Belos solvers can do. They survive the death of MPI ranks.
///
/// Each takes the parameters of its stock twin and the sublists "Preconditioner" and "Resilience";
/// see getValidParameters().
class SolverBase : public SolverManager {
 public:
  using Problem = LinearProblem;
  using Magnitude = Teuchos::ScalarTraits<Scalar>::magnitudeType;

  ~SolverBase() override;
  SolverBase(const SolverBase&) = delete;
  SolverBase& operator=(const SolverBase&) = delete;

  /// Collective over the problem's communicator.
  ///
  /// \throws ESR::CommunicatorChanged after solving in spite of a failure, unless there is a
  ///   Context or "Continue After Failure" is set
  /// \throws ESR::UnrecoverableFailure if more was lost than the copies cover
  /// \throws ESR::InvalidInput if the problem or the parameters cannot be used
  /// \throws Belos::CGIterateFailure if CG's A is not positive definite; X is then the last iterate
  /// \throws Belos::MinresIterateFailure likewise, if MINRES' preconditioner is not
  /// \throws Belos::StatusTestError on NaN, where this Belos' own solvers do
  Belos::ReturnType solve() override;

  void setProblem(const Teuchos::RCP<Problem>& problem) override;
  /// Changes the parameters that are in the list, and leaves the rest.
  void setParameters(const Teuchos::RCP<Teuchos::ParameterList>& parameters) override;
  void reset(Belos::ResetType type) override;

  /// Solves on the context's communicator. Where there are spares, call this on all ranks, in the
  /// same order for all solvers, and before Context::run() unless "Re-enter After Failure" is set.
  void setContext(const Teuchos::RCP<Context>& context);
  void setCallbacks(const Callbacks& callbacks);
  void addObserver(const std::shared_ptr<Observer>& observer);

  /// Throws ESR::InvalidInput if no solve has ended yet, or since Context::run() last began again.
  const Outcome& lastOutcome() const;

  Teuchos::RCP<SolverManager> clone() const override;
  const Problem& getProblem() const override;
  Teuchos::RCP<const Teuchos::ParameterList> getValidParameters() const override;
  Teuchos::RCP<const Teuchos::ParameterList> getCurrentParameters() const override;
  Magnitude achievedTol() const override;
  int getNumIters() const override;
  /// Of the preconditioned matrix, if "Estimate Condition Number" is set for CG; else -1.
  Magnitude getConditionEstimate() const;
  Teuchos::Array<Teuchos::RCP<Teuchos::Time>> getTimers() const;
  /// Whether the last solve's own estimate met the tolerance, but b - A x could not.
  bool isLOADetected() const override;
  std::string description() const override;

 protected:
  /// Touches neither MPI nor Kokkos.
  explicit SolverBase(const std::string& name, const Teuchos::RCP<Problem>& problem = {},
                      const Teuchos::RCP<Teuchos::ParameterList>& parameters = {});

  template <class MV, class OP>
  static constexpr bool isCompiledFor =
      std::is_same_v<MV, MultiVector> && std::is_same_v<OP, Operator>;

 private:
  friend struct Details::SolverAccess;

  std::unique_ptr<Details::Manager> manager_;
};

/// Such as "ESR PCG".
std::vector<std::string> solverNames();
/// Throws InvalidInput unless the name is one of those.
Teuchos::RCP<SolverBase> makeSolver(const std::string& name);
/// Adds them all to Belos::SolverFactory. Further calls do nothing.
void registerSolver();

/// Throws InvalidInput if `solver` is not ESR's, or no solve has ended yet.
const Outcome& lastOutcome(const SolverManager& solver);

template <class Solver>
const Outcome& lastOutcome(const Teuchos::RCP<Solver>& solver) {
  return lastOutcome(*solver);
}

}  // namespace ESR
