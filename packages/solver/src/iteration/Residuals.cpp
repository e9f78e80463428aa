#include "Residuals.hpp"

#include <limits>

#include "comm/Collectives.hpp"
#include "linalg/Norms.hpp"
#include "linalg/RowScales.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// For each column, the norm that the residual will have at the tolerance once its rows are
// equilibrated, if they all fall alike.
PerColumn finalEquilibratedNorms(const System& system, const State& state, const RowScales& scales,
                                 double tolerance) {
  const Columns& r = state.residual();
  const OwnedColumns equilibrated(system.rows(), system.width());
  for (int c = 0; c < system.width(); ++c) {
    forEachRowOf(system.rows(),
                 [&](int row) { equilibrated(row, c) = r(row, c) / scales.root(row); });
  }
  PerColumn result = norms(system, *equilibrated);
  const PerColumn plain = norms(system, r);
  for (int c = 0; c < system.width(); ++c)
    result[c] = tolerance * state.scalars.scale[c] * shareOf(result[c], plain[c]);
  return result;
}

}  // namespace

PerColumn norms(const System& system, const Columns& vectors) {
  return norms(system.comm, vectors, system.rows());
}

void computeResidual(System& system, const Columns& x, const Columns& r) {
  system.product.apply(x, r);
  subtractFrom(*system.b, r, system.rows());
}

TrueResidual trueResidual(System& system, const Columns& x, const PerColumn& magnification) {
  const OwnedColumns residual(system.rows(), system.width());
  computeResidual(system, x, *residual);
  Scalars measured;
  measured.residualNorm = norms(system, *residual);
  measured.scale = norms(system, *system.b);
  for (int c = 0; c < system.width(); ++c) {
    if (measured.scale[c] == 0) measured.scale[c] = magnification.empty() ? 1 : magnification[c];
  }

  const OwnedColumns sizes = system.product.rowSizes();
  const PerColumn largest = largestEntries(system.comm, x, system.rows());
  long long mostLeftLarge = 0;
  for (int c = 0; c < system.width(); ++c) {
    const double large = std::max(1e-3, 1e3 * measured.scaledResidual(c));
    const long long count = sumOverRows(system.rows(), [&](int row) {
      const double scale = std::real(sizes(row, 0)) * largest[c] + absolute(system.b(row, c));
      return absolute(residual(row, c)) > large * scale ? 1 : 0;
    });
    mostLeftLarge = std::max(mostLeftLarge, count);
  }
  return {measured.largestScaledResidual(), sumOverRanks(system.comm, mostLeftLarge)};
}

// Each iteration adds its own rounding to the gap, which therefore grows like a random walk. A
// guess that was far larger than x has left rounding of its own size. That size is known in two
// ways, of which one overstates it for scaled columns and the other for penalty rows.
ResidualGap residualGap(System& system, const State& state, double tolerance,
                        const PerColumn& initial, const Columns* sizes) {
  const OwnedColumns gap(system.rows(), system.width());
  computeResidual(system, state.solution(), *gap);
  subtractFrom(state.residual(), *gap, system.rows());
  const RowScales scales(system.product, system.comm);
  const PerColumn atTolerance = finalEquilibratedNorms(system, state, scales, tolerance);
  const OwnedColumns scale =
      scales.ofProduct(sizes != nullptr ? *sizes : state.solution(), *system.b, 1);
  const PerColumn gapNorm = norms(system, *gap);
  const PerColumn scaleNorm = norms(system, *scale);

  const double rounding = (10 + std::sqrt(state.scalars.iteration)) * Precision::epsilon;
  const double small = std::max(Precision::loose(), tolerance);
  ResidualGap worst = ResidualGap::Negligible;
  const auto unless = [&](bool holds, ResidualGap verdict) {
    if (!holds) worst = std::max(worst, verdict);
  };
  for (int c = 0; c < system.width(); ++c) {
    unless(std::isfinite(gapNorm[c] + scaleNorm[c]), ResidualGap::Large);
    const PerColumn& peaks = state.scalars.largestResidualNorm;
    const double peak = peaks.empty() ? initial[c] : std::max(initial[c], peaks[c]);
    // Half the tolerance keeps the true residual within 1.5 times it at convergence.
    unless(gapNorm[c] <= tolerance * state.scalars.scale[c] / 2 + rounding * (scaleNorm[c] + peak),
           ResidualGap::Small);
    // A residual that has grown may have done so in a few rows, which then had all of its norm.
    const double unevenness =
        peak > initial[c] ? std::min(peak / initial[c], std::sqrt(system.layout.starts.back())) : 1;
    const double shrinkage = scaleNorm[c] > 0 ? unevenness * peak / scaleNorm[c] : 0;
    const double guess = state.scalars.largestGuess.empty() || peak > initial[c]
                             ? std::numeric_limits<double>::infinity()
                             : state.scalars.largestGuess[c];
    const ResidualGap inRows = largestOverRows(system.rows(), [&](int row) {
      const double size = std::real(scale(row, c));
      const double atStart = std::min({shrinkage * size, guess * scales.size(row), peak});
      const double excess = absolute(gap(row, c)) - 4 * rounding * (size + atStart);
      if (!(excess <= small * size)) return ResidualGap::Large;
      return excess <= scales.root(row) * atTolerance[c] / 2 ? ResidualGap::Negligible
                                                             : ResidualGap::Small;
    });
    worst = std::max(worst, inRows);
  }
  return static_cast<ResidualGap>(maxOverRanks(system.comm, static_cast<long long>(worst)));
}

bool normMatches(const System& system, const State& state) {
  return allClose(norms(system, state.residual()), state.scalars.residualNorm, Precision::tight(),
                  std::sqrt(Precision::nearUnderflow()));
}

}  // namespace ESR::ESR_INSTANCE
