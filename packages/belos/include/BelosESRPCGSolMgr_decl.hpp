#pragma once

#include <BelosSolverManager.hpp>
#include <type_traits>

#include "ESR_Callbacks.hpp"
#include "ESR_Context.hpp"
#include "ESR_Outcome.hpp"

namespace Belos {

/// Preconditioned conjugate gradients that survive the death of MPI ranks.
///
/// It takes the parameters of PseudoBlockCGSolMgr and the sublists "Preconditioner" and
/// "Resilience"; see getValidParameters(). Belos::SolverFactory knows it as "ESR PCG" once
/// ESR::registerSolver() has been called.
template <class ScalarType, class MV, class OP>
class ESRPCGSolMgr : public SolverManager<ScalarType, MV, OP> {
  static_assert(std::is_same_v<MV, ESR::MultiVector> && std::is_same_v<OP, ESR::Operator>,
                "ESR is compiled for double with Tpetra's default ordinals and node");

 public:
  using Problem = LinearProblem<ScalarType, MV, OP>;
  using Magnitude = typename Teuchos::ScalarTraits<ScalarType>::magnitudeType;

  /// Touches neither MPI nor Kokkos.
  ESRPCGSolMgr();
  ESRPCGSolMgr(const Teuchos::RCP<Problem>& problem,
               const Teuchos::RCP<Teuchos::ParameterList>& parameters);
  ~ESRPCGSolMgr() override;
  ESRPCGSolMgr(const ESRPCGSolMgr&) = delete;
  ESRPCGSolMgr& operator=(const ESRPCGSolMgr&) = delete;

  /// Collective over the problem's communicator.
  ///
  /// \throws ESR::CommunicatorChanged after solving in spite of a failure, unless there is a
  ///   Context or "Continue After Failure" is set
  /// \throws ESR::UnrecoverableFailure if more was lost than the copies cover
  /// \throws ESR::InvalidInput if the problem or the parameters cannot be used
  /// \throws Belos::CGIterateFailure if A is not positive definite; X is then the last iterate
  /// \throws Belos::StatusTestError on NaN, where this Belos' own CG does
  ReturnType solve() override;

  void setProblem(const Teuchos::RCP<Problem>& problem) override;
  /// Changes the parameters that are in the list, and leaves the rest.
  void setParameters(const Teuchos::RCP<Teuchos::ParameterList>& parameters) override;
  void reset(ResetType type) override;

  /// Solves on the context's communicator. Where there are spares, call this on all ranks, in the
  /// same order for all solvers, and before Context::run().
  void setContext(const Teuchos::RCP<ESR::Context>& context);
  void setCallbacks(const ESR::Callbacks& callbacks);
  void addObserver(const std::shared_ptr<ESR::Observer>& observer);

  /// Throws ESR::InvalidInput if no solve has ended yet, or since Context::run() last began again.
  const ESR::Outcome& lastOutcome() const;

  Teuchos::RCP<SolverManager<ScalarType, MV, OP>> clone() const override;
  const Problem& getProblem() const override;
  Teuchos::RCP<const Teuchos::ParameterList> getValidParameters() const override;
  Teuchos::RCP<const Teuchos::ParameterList> getCurrentParameters() const override;
  Magnitude achievedTol() const override;
  int getNumIters() const override;
  /// Of the preconditioned matrix, if "Estimate Condition Number" is set; else -1.
  Magnitude getConditionEstimate() const;
  Teuchos::Array<Teuchos::RCP<Teuchos::Time>> getTimers() const;
  bool isLOADetected() const override { return false; }
  std::string description() const override { return "Belos::ESRPCGSolMgr"; }

 private:
  std::unique_ptr<ESR::Details::Manager> manager_;
};

extern template class ESRPCGSolMgr<ESR::Scalar, ESR::MultiVector, ESR::Operator>;

}  // namespace Belos

namespace ESR {

using SolverManager = Belos::SolverManager<Scalar, MultiVector, Operator>;

/// Adds "ESR PCG" to Belos::SolverFactory. Further calls do nothing.
void registerSolver();

/// Throws InvalidInput if `solver` is not ESR's, or no solve has ended yet.
const Outcome& lastOutcome(const SolverManager& solver);
template <class Solver>
const Outcome& lastOutcome(const Teuchos::RCP<Solver>& solver) {
  return lastOutcome(*solver);
}

}  // namespace ESR
