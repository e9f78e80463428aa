// The state at iteration 0, as Belos would have it.
#include "comm/Collectives.hpp"
#include "comm/Warning.hpp"
#include "iteration/Residuals.hpp"
#include "linalg/Norms.hpp"
#include "linalg/Views.hpp"
#include "solver/Start.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

bool fits(const System& system, const Teuchos::RCP<const MultiVector>& vectors) {
  return onAllRanks(system.comm, !vectors.is_null() &&
                                     localRows(*vectors->getMap()) == system.rows() &&
                                     static_cast<int>(vectors->getNumVectors()) == system.width());
}

// Whether `other` is the state's residual, summed in another order.
bool differByRounding(System& system, const State& state, const Columns& other) {
  const OwnedColumns terms(system.rows(), system.width());
  system.product.applyAbsolute(state.solution(), *terms, Product::Entries::All);
  bool close = true;
  for (int c = 0; c < system.width(); ++c) {
    close &= inAllRows(system.rows(), [&](int row) {
      const double rounding =
          512 * Precision::epsilon * (std::real(terms(row, c)) + std::abs(system.b(row, c)));
      return std::abs(state.residual()(row, c) - other(row, c)) <= rounding;
    });
  }
  return onAllRanks(system.comm, close);
}

// The problem's residual comes from the operator's own order of summation, so that an exact guess
// gives zero. It is passed over if X or B has changed since setProblem(). Returns whether it is
// used.
bool takeResidualOfProblem(const ProblemExtras& problem, SolveState& solve) {
  System& system = solve.system;
  if (!fits(system, problem.residual)) return false;
  const State& state = solve.state;
  if (onAllRanks(system.comm, haveSameRows(*problem.residual, state.residual()))) return true;
  const OwnedColumns ours(system.rows(), system.width());
  copyRows(state.residual(), *ours, system.rows());
  copyIn(*problem.residual, state.residual());
  if (differByRounding(system, state, *ours)) return true;
  if (!onAllRanks(system.comm, problem.residualIsTheUsers)) {
    copyRows(*ours, state.residual(), system.rows());
    return false;
  }
  warnOnce(
      system.rank == 0,
      "the residual from setInitResVec() is not B - A X. As in Belos, it is what is solved for");
  for (int c = 0; c < system.width(); ++c) {
    forEachRowOf(system.rows(),
                 [&](int row) { system.b(row, c) += state.residual()(row, c) - ours(row, c); });
  }
  return true;
}

// Powers of two change no digit.
void magnify(SolveState& solve) {
  constexpr int harmlessExponent = std::numeric_limits<Real>::max_exponent / 8;
  const System& system = solve.system;
  const State& state = solve.state;
  const PerColumn ofB = largestEntries(system.comm, *system.b, system.rows());
  const PerColumn ofR = largestEntries(system.comm, state.residual(), system.rows());
  PerColumn& factors = solve.history.magnification;
  for (int c = 0; c < system.width(); ++c) {
    const double factor = powerOfTwoAgainst(std::max(ofB[c], ofR[c]));
    factors.push_back(std::abs(std::ilogb(factor)) > harmlessExponent ? factor : 1);
  }
  for (const Columns& vectors : {*system.b, state.solution(), state.residual()})
    multiplyRows(vectors, system.rows(), factors);
}

// Belos means the left preconditioner alone. The listed one counts as that, except in GMRES.
PerColumn preconditionedNorms(const Request& request, const SolveState& solve, bool fromProblem) {
  const System& system = solve.system;
  const bool given = solve.history.preconditioner.given;
  if ((given || system.method.hasCycles) && request.preconditioner.left.is_null())
    return solve.history.initialResidual;
  const OwnedColumns z(system.rows(), system.width());
  if (!given) {
    system.preconditioner.apply(system.map, solve.state.residual(), *z);
  } else if (fromProblem && fits(system, request.problem.preconditionedResidual)) {
    copyIn(*request.problem.preconditionedResidual, *z);
    multiplyRows(*z, system.rows(), solve.history.magnification);
  } else {
    applyOperator(*request.preconditioner.left, system.map, solve.state.residual(), *z);
  }
  return norms(system, *z);
}

PerColumn convergenceScale(Scaling scaling, const Request& request, const SolveState& solve,
                           bool fromProblem) {
  const System& system = solve.system;
  PerColumn scale(system.width());
  if (scaling == Scaling::InitialResidual) scale = solve.history.initialResidual;
  if (scaling == Scaling::RightHandSide) scale = norms(system, *system.b);
  if (scaling == Scaling::PreconditionedInitialResidual)
    scale = preconditionedNorms(request, solve, fromProblem);
  // Without a scale the test is absolute. ESR's norms count a replicated row on every rank.
  const double copies = system.map->isDistributed() ? 1 : system.layout.ranks();
  const double absolute = scaling == Scaling::Given ? request.settings.givenScale : 1;
  for (int c = 0; c < system.width(); ++c) {
    if (scale[c] == 0) scale[c] = absolute * solve.history.magnification[c] * std::sqrt(copies);
  }
  return scale;
}

}  // namespace

void setFirstState(const Request& request, SolveState& solve) {
  System& system = solve.system;
  Scalars& scalars = solve.state.scalars;
  const State& state = solve.state;
  copyIn(*request.initialGuess, state.solution());
  const Columns& guess = state.solution();
  const bool zero = std::all_of(guess.data(), guess.data() + guess.size(),
                                [](Scalar x) { return x == Scalar{}; });
  if (onAllRanks(system.comm, zero) && !system.matrix.is_null()) {
    copyRows(*system.b, state.residual(), system.rows());
  } else {
    computeResidual(system, guess, state.residual());
  }
  const bool fromProblem = takeResidualOfProblem(request.problem, solve);
  magnify(solve);
  system.iteration->restart(solve.state);
  const Settings& settings = request.settings;
  const bool preconditioned = solve.history.settings.cycle.hasLeftPreconditioner;
  solve.history.initialResidual =
      preconditioned ? norms(system, state.residual()) : scalars.residualNorm;
  scalars.scale = convergenceScale(settings.scaling, request, solve, fromProblem);
  if (system.method.hasCycles)
    scalars.explicitScale =
        convergenceScale(settings.cycle.explicitScaling, request, solve, fromProblem);
  scalars.measureToRegain.assign(system.width(), std::numeric_limits<double>::infinity());
  scalars.largestGuess = largestEntries(system.comm, state.solution(), system.rows());
}

}  // namespace ESR::ESR_INSTANCE
