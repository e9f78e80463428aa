#include "solver/Iteration.hpp"

#include <limits>
#include <utility>

#include "comm/Collectives.hpp"

namespace ESR {
namespace {

// A column that has converged goes on with α = β = 0, which leaves its x and r as they are.
bool isActive(const Scalars& scalars, int column, const Stopping& stopping) {
  return scalars.scaledResidual(column) > stopping.tolerance ||
         (!scalars.rhoToRegain.empty() && scalars.residualNorm[column] > 0 &&
          std::abs(scalars.rho[column]) > scalars.rhoToRegain[column]);
}

std::optional<StopReason> reasonToStop(const Scalars& scalars, const Stopping& stopping) {
  const double residual = scalars.largestScaledResidual();
  if (!std::isfinite(residual)) return StopReason::NotANumber;
  bool active = false;
  for (int c = 0; c < scalars.width(); ++c) active = active || isActive(scalars, c, stopping);
  if (!active) return StopReason::Converged;
  if (scalars.iteration >= stopping.maximumIterations) return StopReason::MaximumIterations;
  return std::nullopt;
}

// At the rate at which the residual has fallen in the last `done` iterations.
double iterationsLeft(const Scalars& scalars, const Stopping& stopping, double before, int done) {
  const double now = scalars.largestScaledResidual();
  const double allowed = stopping.maximumIterations - scalars.iteration;
  return now < before
             ? std::min(allowed, done * std::log(stopping.tolerance / now) / std::log(now / before))
             : allowed;
}

// As in Belos. With one column it tests α alone, and so solves a negative definite A whose
// preconditioner is negative definite too.
bool looksPositiveDefinite(double rho, double pq, int width) {
  return width == 1 ? !(pq == 0 || rho / pq <= 0) : !(pq <= 0 || rho < 0);
}

// α = ρ / pᵀq, or why there is none.
std::optional<StopReason> findStepLengths(const Scalars& scalars, const PerColumn& pq,
                                          const Stopping& stopping, PerColumn& alpha) {
  for (int c = 0; c < scalars.width(); ++c) {
    alpha[c] = 0;
    if (!isActive(scalars, c, stopping)) continue;
    if (stopping.assertPositiveDefinite &&
        !looksPositiveDefinite(scalars.rho[c], pq[c], scalars.width()))
      return StopReason::NotPositiveDefinite;
    alpha[c] = scalars.rho[c] / pq[c];
    if (!std::isfinite(alpha[c])) return StopReason::NotANumber;
  }
  return std::nullopt;
}

// β = ρ' / ρ, from the sums of updateResidual().
void takeSums(const PerColumn& sums, const PerColumn& alpha, const Stopping& stopping,
              Scalars& scalars) {
  constexpr double epsilon = std::numeric_limits<double>::epsilon();
  for (int c = 0; c < scalars.width(); ++c) {
    const double before = std::exchange(scalars.rho[c], sums[2 * c]);
    if (alpha[c] != 0) {
      scalars.residualNorm[c] = std::sqrt(sums[2 * c + 1]);
      // The recurrence falls without end, and a tolerance of 0 would follow it until the next pᵀq
      // underflowed and passed for a breakdown. So it counts as zero just before.
      const double smallest = std::min(
          {sums[2 * c + 1], std::abs(scalars.rho[c]), std::abs(scalars.rho[c] / alpha[c])});
      if (smallest < Scalars::nearUnderflow && scalars.scaledResidual(c) < epsilon * epsilon)
        scalars.residualNorm[c] = 0;
    }
    scalars.beta[c] = alpha[c] != 0 && isActive(scalars, c, stopping) ? scalars.rho[c] / before : 0;
  }
}

}  // namespace

Iteration::Iteration(Product& product, const Preconditioner& preconditioner,
                     const Teuchos::RCP<const Map>& map, MPI_Comm comm, int width)
    : product_(product),
      update_(ResidualUpdate::make(preconditioner, map)),
      comm_(comm),
      q_(product.rows(), width) {}

std::optional<StopReason> Iteration::runFor(int iterations, State& state, const Stopping& stopping,
                                            IterationHooks& hooks) {
  Scalars& scalars = state.scalars;
  PerColumn alpha(scalars.width());
  const double firstResidual = scalars.largestScaledResidual();
  for (int done = 0;; ++done) {
    if (const auto reason = reasonToStop(scalars, stopping)) return reason;
    if (done >= 3) product_.expect(iterationsLeft(scalars, stopping, firstResidual, done));
    if (done == iterations) return std::nullopt;
    const Slot& now = state.vectors();

    hooks.beforeProduct(state);
    PerColumn pq(scalars.width());
    product_.applyAndDot(now.p, *q_, pq.data());  // q = A p
    if (!sumWithRiders(pq, state, hooks)) return StopReason::StopRequested;
    if (const auto reason = findStepLengths(scalars, pq, stopping, alpha)) return reason;

    const Slot& next = state.moveToUnpinnedSlot();
    takeSums(updateResidual(alpha, now, next), alpha, stopping, scalars);  // r −= α q,  z = P r
    update_->updateDirection(alpha, scalars.beta, *q_, now, next);         // x += α p,  p = z + β p
    ++scalars.iteration;
    hooks.iterated(scalars, alpha);
  }
}

// Returns false if any rank wants to stop.
bool Iteration::sumWithRiders(PerColumn& sums, const State& state, IterationHooks& hooks) {
  const std::size_t first = sums.size();
  const Costs costs = hooks.costs();
  sums.insert(sums.end(), {hooks.stillSaving(state) ? 1.0 : 0.0, hooks.wantsToStop() ? 1.0 : 0.0,
                           costs.iteration, costs.generation});
  sumOverRanks(comm_, sums);
  hooks.summedCosts(state, {sums[first + 2], sums[first + 3]});
  if (sums[first] == 0) hooks.nobodyIsSaving();
  return sums[first + 1] == 0;
}

PerColumn Iteration::updateResidual(const PerColumn& alpha, const Slot& now, const Slot& next) {
  PerColumn sums(2 * alpha.size());
  update_->updateResidual(alpha, *q_, now.r, next.r, sums.data());
  sumOverRanks(comm_, sums);
  return sums;
}

PerColumn Iteration::rho(const State& state) {
  setZero(*q_);
  PerColumn rho(widthOf(*q_));
  const PerColumn sums = updateResidual(rho, state.vectors(), state.vectors());
  for (std::size_t c = 0; c < rho.size(); ++c) rho[c] = sums[2 * c];
  return rho;
}

void Iteration::restart(State& state) {
  const Slot& slot = state.vectors();
  Scalars& scalars = state.scalars;
  const PerColumn zero(widthOf(*q_));
  setZero(*q_);
  setZero(slot.p);
  const PerColumn sums = updateResidual(zero, slot, slot);
  update_->updateDirection(zero, zero, *q_, slot, slot);
  scalars.beta = scalars.rho = scalars.residualNorm = zero;
  for (std::size_t c = 0; c < zero.size(); ++c) {
    scalars.rho[c] = sums[2 * c];
    scalars.residualNorm[c] = std::sqrt(sums[2 * c + 1]);
  }
}

}  // namespace ESR
