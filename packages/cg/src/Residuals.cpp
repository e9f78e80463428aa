#include "Residuals.hpp"

#include <limits>

#include "comm/src/Collectives.hpp"

namespace ESR {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

// result = a − result
void subtractFrom(const Columns& a, const Columns& result, int rows) {
  for (int c = 0; c < widthOf(a); ++c) {
    for (int row = 0; row < rows; ++row) result(row, c) = a(row, c) - result(row, c);
  }
}

bool allClose(const PerColumn& values, const PerColumn& expected, double relative) {
  return std::equal(values.begin(), values.end(), expected.begin(),
                    [&](double a, double b) { return std::abs(a - b) <= relative * std::abs(b); });
}

}  // namespace

PerColumn dots(const System& system, const Columns& a, const Columns& b) {
  PerColumn sums = localDots(a, b, system.rows());
  sumOverRanks(system.comm, sums);
  return sums;
}

PerColumn norms(const System& system, const Columns& vectors) {
  PerColumn norms = dots(system, vectors, vectors);
  for (double& norm : norms) norm = std::sqrt(norm);
  return norms;
}

void computeResidual(System& system, const Columns& x, const Columns& r) {
  system.product.apply(x, r);
  subtractFrom(*system.b, r, system.rows());
}

double trueRelativeResidual(System& system, const Columns& x) {
  const OwnedColumns residual(system.rows(), system.width());
  computeResidual(system, x, *residual);
  Scalars measured;
  measured.residualNorm = norms(system, *residual);
  measured.scale = norms(system, *system.b);
  std::replace(measured.scale.begin(), measured.scale.end(), 0.0, 1.0);
  return measured.largestScaledResidual();
}

// Half the tolerance keeps the true residual within 1.5 times it at convergence. Each iteration
// adds its own rounding to the gap, which therefore grows like a random walk.
bool residualMatches(System& system, const State& state, double tolerance,
                     const PerColumn& initial) {
  const Slot& slot = state.vectors();
  const OwnedColumns work(system.rows(), system.width());
  computeResidual(system, slot.x, *work);
  subtractFrom(slot.r, *work, system.rows());
  const PerColumn gap = norms(system, *work);
  system.product.applyAbsolute(slot.x, *work);
  const PerColumn magnitude = norms(system, *work);

  const double roundings = 10 + std::sqrt(state.scalars.iteration);
  for (int c = 0; c < system.width(); ++c) {
    const double allowed =
        tolerance * state.scalars.scale[c] / 2 + roundings * epsilon * (magnitude[c] + initial[c]);
    if (!std::isfinite(allowed) || !(gap[c] <= allowed)) return false;
  }
  return true;
}

bool directionMatches(const System& system, const State& state, double relative) {
  return allClose(dots(system, state.vectors().p, state.vectors().r), state.scalars.rho, relative);
}

// As p − z is β times the direction before, no earlier vector is needed: pᵀA (p − z) = 0. The
// product rounds by ε |p|ᵀ|A||p|, and the recurrence loses local orthogonality by a modest multiple
// of that.
bool directionIsConjugate(System& system, const State& state) {
  const Slot& slot = state.vectors();
  State restarted(State::inRam(system.product, system.width()));
  restarted.assign(state, system.rows());
  system.iteration.restart(restarted);
  const Columns& earlier = restarted.vectors().p;
  const Columns& image = restarted.vectors().x;
  subtractFrom(slot.p, earlier, system.rows());
  system.product.apply(slot.p, image);
  const PerColumn across = dots(system, earlier, image);
  const PerColumn energy = dots(system, slot.p, image);
  system.product.applyAbsolute(slot.p, image);
  const PerColumn magnitude = norms(system, image);
  const PerColumn length = norms(system, slot.p);
  const PerColumn earlierLength = norms(system, earlier);
  for (int c = 0; c < system.width(); ++c) {
    const double allowed =
        1e-6 * std::abs(energy[c]) + 1000 * epsilon * magnitude[c] * (length[c] + earlierLength[c]);
    if (!std::isfinite(allowed) || !(std::abs(across[c]) <= allowed)) return false;
  }
  return true;
}

bool normMatches(const System& system, const State& state) {
  return allClose(norms(system, state.vectors().r), state.scalars.residualNorm, 1e-10);
}

bool preconditionerMatches(System& system, const State& state) {
  return allClose(system.iteration.rho(state), state.scalars.rho, 1e-10);
}

}  // namespace ESR
