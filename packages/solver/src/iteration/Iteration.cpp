#include "solver/Iteration.hpp"

#include "preconditioners/Probe.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

enum Rider { StillSaving, WantsToStop, IterationCost, GenerationCost, Riders };

// At the rate at which the residual has fallen in the last `done` iterations.
double iterationsLeft(const Scalars& scalars, const Stopping& stopping, double before, int done) {
  const double now = scalars.largestScaledResidual();
  const double allowed = stopping.maximumIterations - scalars.iteration;
  return now < before
             ? std::min(allowed, done * std::log(stopping.tolerance / now) / std::log(now / before))
             : allowed;
}

}  // namespace

void Iteration::restart(State& state) {
  Scalars& scalars = state.scalars;
  scalars.startedAt = scalars.iteration;
  scalars.measure = scalars.residualNorm = PerColumn(width);
  scalars.own.assign(state.method().scalars, PerColumn(width));
  hasLookedAhead = false;
  start(state);
}

std::optional<StopReason> Iteration::goOnFor(int iterations, State& state, const Stopping& stopping,
                                             IterationHooks& hooks) {
  Scalars& scalars = state.scalars;
  const double firstResidual = scalars.largestScaledResidual();
  for (int done = 0;;) {
    if (!std::isfinite(scalars.largestScaledResidual())) return StopReason::NotANumber;
    if (const auto reason = judge(state, stopping)) return reason;
    if (scalars.iteration >= stopping.maximumIterations) return StopReason::MaximumIterations;
    // A strong preconditioner's first steps say little of its rate.
    if (done >= (preconditioner.isPointwise() ? 1 : 3))
      product.expect((1 + preconditioner.products()) *
                     iterationsLeft(scalars, stopping, firstResidual, done));
    const bool cycleHasEnded = cycles() != nullptr && cycles()->hasEnded();
    if (done == iterations || (cycleHasEnded && done > 0 && iterations > 0)) return std::nullopt;
    if (cycleHasEnded) {
      if (const auto reason = cycles()->beginNext(state, stopping)) return reason;
      continue;
    }
    ++done;
    hooks.beforeProduct(state);
    if (const auto reason = step(state, stopping, hooks)) return reason;
    ++scalars.iteration;
    hooks.iterated(scalars);
  }
}

std::optional<StopReason> Iteration::judge(State& state, const Stopping& stopping) {
  for (int c = 0; c < width; ++c) {
    if (isActive(state.scalars, c, stopping)) return std::nullopt;
  }
  return StopReason::Converged;
}

bool Iteration::sumWithRiders(PerColumn& sums, const State& state, IterationHooks& hooks,
                              const std::function<void()>& otherWork) const {
  const std::size_t first = sums.size();
  const Costs costs = hooks.costs();
  sums.resize(first + Riders);
  double* const riders = &sums[first];
  riders[StillSaving] = hooks.stillSaving(state) ? 1 : 0;
  riders[WantsToStop] = hooks.wantsToStop() ? 1 : 0;
  riders[IterationCost] = costs.iteration;
  riders[GenerationCost] = costs.generation;
  otherWork ? Requests::sumDuring(comm, sums, otherWork) : sumOverRanks(comm, sums);
  hooks.summedCosts(state, {riders[IterationCost], riders[GenerationCost]});
  if (riders[StillSaving] == 0) hooks.nobodyIsSaving();
  return riders[WantsToStop] == 0;
}

void Iteration::sumWithoutRiders(PerColumn& sums) const {
  sums.resize(sums.size() + Riders);
  sumOverRanks(comm, sums);
}

bool Iteration::isActive(const Scalars& scalars, int column, const Stopping& stopping) {
  return scalars.scaledResidual(column) > stopping.tolerance ||
         (!scalars.measureToRegain.empty() && scalars.residualNorm[column] > 0 &&
          std::abs(scalars.measure[column]) > scalars.measureToRegain[column]);
}

// The recurrence falls without end, and a tolerance of 0 would follow it until a sum underflowed
// and passed for a breakdown. So it counts as zero just before.
void Iteration::setResidualNorm(Scalars& scalars, int column, double square, double smallestSum) {
  scalars.residualNorm[column] = std::sqrt(square);
  if (scalars.scaledResidual(column) < Precision::epsilon * Precision::epsilon &&
      std::min(square, smallestSum) < Precision::nearUnderflow())
    scalars.residualNorm[column] = 0;
}

// Logarithms let each row count alike, whatever its scale.
const PerColumn& Iteration::fingerprint() {
  if (!fingerprint_.empty()) return fingerprint_;
  const OwnedColumns probe = probeFor(*map, width);
  const OwnedColumns images(rows, width);
  preconditioner.apply(map, *probe, *images);
  PerColumn sums(width);
  for (int c = 0; c < width; ++c) {
    sums[c] = sumOverRows(rows, [&](int row) {
      const Scalar image = images(row, c);
      return image != Scalar{} ? std::real(probe(row, c)) * std::log(absolute(image)) : 0;
    });
  }
  sumOverRanks(comm, sums);
  return fingerprint_ = sums;
}

bool Iteration::hasFingerprint(const PerColumn& expected) {
  const double allowed = Precision::tight() * static_cast<double>(map->getGlobalNumElements());
  return allClose(fingerprint(), expected, 0, allowed);
}

bool allClose(const PerColumn& values, const PerColumn& expected, double relative,
              double nearUnderflow) {
  return std::equal(values.begin(), values.end(), expected.begin(), [&](double a, double b) {
    return std::abs(a - b) <= relative * std::abs(b) + nearUnderflow;
  });
}

}  // namespace ESR::ESR_INSTANCE
