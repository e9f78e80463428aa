#include "solver/RescuedSolution.hpp"

#include "comm/Collectives.hpp"
#include "iteration/Residuals.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Norms.hpp"
#include "linalg/Views.hpp"
#include "solver/SolveState.hpp"

namespace ESR::ESR_INSTANCE {

void RescuedSolution::keep(int epoch, const Map& map, OwnedColumns x) {
  kept_ = Kept{epoch, globalRowsOf(map), std::move(x)};
}

void RescuedSolution::offerTo(SolveState& solve) {
  System& system = solve.system;
  // A further failure may have left some ranks without, or taken some of the rows.
  const long long epoch = minOverRanks(system.comm, kept_ ? kept_->epoch : -1);
  if (epoch < 0 || onAnyRank(system.comm, kept_->epoch != epoch || --kept_->solvesLeft < 0))
    return forget();
  const long long rows = sumOverRanks(system.comm, static_cast<long long>(kept_->rows.size()));
  if (rows != static_cast<long long>(system.layout.starts.back()) ||
      widthOf(*kept_->x) != system.width())
    return;
  const std::vector<int> owners = ownersIn(*system.map, kept_->rows.data(), kept_->rows.size());
  if (onAnyRank(system.comm, std::count(owners.begin(), owners.end(), -1) > 0)) return;

  const auto map = makeMap(kept_->rows, system.map->getIndexBase(), system.map->getComm());
  const OwnedColumns x(system.rows(), system.width());
  const OwnedColumns r(system.rows(), system.width());
  copyIn(*redistribute(asTpetra(map, *kept_->x), system.map), *x);
  multiplyRows(*x, system.rows(), solve.history.magnification);
  computeResidual(system, *x, *r);
  const PerColumn ofKept = norms(system, *r);
  const PerColumn ofGuess = norms(system, solve.state.residual());
  for (int c = 0; c < system.width(); ++c) {
    if (!(ofKept[c] <= ofGuess[c] / 10)) return;
  }
  // Unless it was only a system like it that came first.
  if (std::equal(ofKept.begin(), ofKept.end(), ofGuess.begin(),
                 [](double kept, double guess) { return kept <= Precision::loose() * guess; }))
    forget();
  // The scale of the convergence test stays that of the caller's guess.
  copyRows(*x, solve.state.solution(), system.rows());
  copyRows(*r, solve.state.residual(), system.rows());
  system.iteration->restart(solve.state);
  const PerColumn largest = largestEntries(system.comm, *x, system.rows());
  PerColumn& guess = solve.state.scalars.largestGuess;
  for (int c = 0; c < system.width(); ++c) guess[c] = std::max(guess[c], largest[c]);
}

}  // namespace ESR::ESR_INSTANCE
