#pragma once

#include <BelosSolverManager.hpp>

#include "ESR_Callbacks.hpp"
#include "ESR_Context.hpp"
#include "ESR_Outcome.hpp"

namespace ESR {

template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
using BasicSolverManager =
    Belos::SolverManager<SC, Tpetra::MultiVector<SC, LO, GO, NO>, Tpetra::Operator<SC, LO, GO, NO>>;

/// What all of ESR's Belos solvers can do. They survive the death of MPI ranks.
///
/// Each takes the parameters of its stock twin and the sublists "Preconditioner" and "Resilience";
/// see getValidParameters().
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
class BasicSolverBase : public BasicSolverManager<SC, LO, GO, NO> {
  static_assert(isCompiledFor<SC, LO, GO, NO>,
                "ESR is not compiled for these types; see isCompiledFor");

 public:
  using Problem = BasicLinearProblem<SC, LO, GO, NO>;
  using Magnitude = typename Teuchos::ScalarTraits<SC>::magnitudeType;

  ~BasicSolverBase() override;
  BasicSolverBase(const BasicSolverBase&) = delete;
  BasicSolverBase& operator=(const BasicSolverBase&) = delete;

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
  void setContext(const Teuchos::RCP<BasicContext<SC, LO, GO, NO>>& context);
  void setCallbacks(const BasicCallbacks<SC, LO, GO, NO>& callbacks);
  void addObserver(const std::shared_ptr<Observer>& observer);

  /// Throws ESR::InvalidInput if no solve has ended yet, or since Context::run() last began again.
  const BasicOutcome<SC, LO, GO, NO>& lastOutcome() const;

  Teuchos::RCP<BasicSolverManager<SC, LO, GO, NO>> clone() const override;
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
  explicit BasicSolverBase(const std::string& name, const Teuchos::RCP<Problem>& problem = {},
                           const Teuchos::RCP<Teuchos::ParameterList>& parameters = {});

 private:
  friend struct Details::Access;
  class Impl;

  std::unique_ptr<Impl> impl_;
};

using SolverManager = BasicSolverManager<Scalar>;
using SolverBase = BasicSolverBase<Scalar>;

namespace Details {

template <class SC, class MV, class OP>
struct BaseOfSolver {
  static_assert(sizeof(SC) == 0, "ESR needs Tpetra's MultiVector and Operator, of its own scalar");
};

template <class SC, class LO, class GO, class NO>
struct BaseOfSolver<SC, Tpetra::MultiVector<SC, LO, GO, NO>, Tpetra::Operator<SC, LO, GO, NO>> {
  using Type = BasicSolverBase<SC, LO, GO, NO>;
};

}  // namespace Details

/// By the template arguments of a Belos solver.
template <class SC, class MV, class OP>
using SolverBaseFor = typename Details::BaseOfSolver<SC, MV, OP>::Type;

/// Such as "ESR PCG".
std::vector<std::string> solverNames();
/// Throws InvalidInput unless the name is one of those.
template <class SC = Scalar, class LO = LocalOrdinal, class GO = GlobalOrdinal,
          class NO = Map::node_type>
Teuchos::RCP<BasicSolverBase<SC, LO, GO, NO>> makeSolver(const std::string& name);
/// Adds them all to Belos::SolverFactory, for each scalar that they are compiled for. Further calls
/// do nothing.
void registerSolver();

/// Throws InvalidInput if `solver` is not ESR's, or no solve has ended yet.
template <class SC, class LO, class GO, class NO>
const BasicOutcome<SC, LO, GO, NO>& lastOutcome(const BasicSolverManager<SC, LO, GO, NO>& solver);

template <class Solver>
const auto& lastOutcome(const Teuchos::RCP<Solver>& solver) {
  return lastOutcome(*solver);
}

}  // namespace ESR
