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
    if (!(gap[c] <= allowed)) return false;
  }
  return true;
}

bool directionMatches(const System& system, const State& state) {
  return allClose(dots(system, state.vectors().p, state.vectors().r), state.scalars.rho, 1e-8);
}

bool preconditionerMatches(System& system, const State& state) {
  return allClose(system.iteration.rho(state), state.scalars.rho, 1e-10);
}

}  // namespace ESR
