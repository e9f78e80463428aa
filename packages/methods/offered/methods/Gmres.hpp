// Restarted GMRES (Saad and Schultz, "GMRES: A Generalized Minimal Residual Algorithm for Solving
// Nonsymmetric Linear Systems"), and its flexible form. It ends where Belos' does.
//
// x and r are those of the cycle's start. The residual norm is the least-squares estimate, after
// any left preconditioner, and the measure is ‖M L r‖².
#pragma once

#include <climits>

#include "methods/Arnoldi.hpp"
#include "methods/BiCGStab.hpp"
#include "solver/Cycles.hpp"
#include "solver/LocalSolve.hpp"

namespace ESR::ESR_INSTANCE {

class Gmres final : public Iteration, private Cycles {
 public:
  enum Vectors { X, R, Latest };
  enum OwnScalars { NormOfR, NormOfLatest, NormOfLeftR, OwnScalarCount };

  static const Method& method() {
    static const Method schema{
        "GMRES",
        "generation of GMRES",
        false,
        {{"x", Method::Saved::Once}, {"r", Method::Saved::Once}, {"latest x"}},
        -1,
        OwnScalarCount,
        {},
        [](const Operands& given) -> std::unique_ptr<Iteration> {
          return std::make_unique<Gmres>(given);
        },
        &BiCGStab::method(),
        true};
    return schema;
  }

  explicit Gmres(const Operands& operands) : Iteration(operands), arnoldi_(operands) {}

  Cycles* cycles() override { return this; }

  // Re-forms the basis as far as all survivors had come. rejoin() judges it.
  bool reconstruct(const State& state, const LostRows& lost) override {
    const auto* before = dynamic_cast<const Gmres*>(lost.before);
    const Cycle* own = before != nullptr ? before->cycleSince(state.scalars.startedAt) : nullptr;
    const int steps = own != nullptr ? own->iterations : before != nullptr ? -1 : INT_MAX;
    const long long fewest = minOverRanks(comm, steps);
    if (fewest < 0) return true;
    const Cycle common =
        broadcast(comm, *firstRankWhere(comm, steps == fewest), own != nullptr ? *own : Cycle());
    PerColumn measureNow;
    arnoldi_.begin(state.residual(), measureNow);
    if (!lost.samePreconditioner &&
        !allClose(measureNow, state.scalars.measure, Precision::tight()))
      return true;
    arnoldi_.reform(common.matrices, before != nullptr ? &before->arnoldi_ : nullptr,
                    lost.local.firstLostRow);
    now_ = common;
    now_.reformed = true;
    return true;
  }

  PerColumn measure(const State& state) override { return arnoldi_.measure(state.residual()); }

  bool preconditionerMatches(const State& state) override {
    return allClose(measure(state), state.scalars.measure, Precision::tight());
  }

  bool vectorsMatch(const State& state, double relative) override {
    return allClose(norms(comm, state.residual(), rows), state.scalars.own[NormOfR], relative, 0);
  }

  bool invariantsHold(const State& /*state*/) override {
    const double allowed = now_.reformed ? 10 * Precision::loose() : Precision::moderate();
    return arnoldi_.isOrthonormal(now_.matrices, allowed) &&
           arnoldi_.satisfiesRelation(now_.matrices, allowed);
  }

 private:
  struct Goal {
    // Below the tolerance once the estimate has met that, but b − A x has not.
    double estimate = std::numeric_limits<double>::infinity();
    StopReason givenUp = StopReason::Converged;  // that value means that it has not been
    bool judged = false;                         // as ended, in this cycle
  };

  // The same on all ranks.
  struct Cycle {
    int startedAt = -1;
    int iterations = 0;
    Arnoldi::Matrices matrices;
    std::vector<Goal> goals;
    bool cutShort = false;
    bool reformed = false;

    auto fields() { return std::tie(startedAt, iterations, matrices, goals, cutShort, reformed); }
  };

  // What a column's true residual shows.
  struct Truth {
    double scaledNorm;
    double shortfall;  // the factor by which the measure must still fall; 1 or more if it need not
    bool allRounding;
  };

  // A survivor may have begun the next cycle, of which the dead saved nothing.
  const Cycle* cycleSince(int iteration) const {
    if (now_.startedAt == iteration) return &now_;
    return ended_.startedAt == iteration ? &ended_ : nullptr;
  }

  void start(State& state) override {
    Scalars& scalars = state.scalars;
    Cycle next{scalars.iteration, 0, arnoldi_.begin(state.residual(), scalars.measure),
               std::vector<Goal>(width)};
    scalars.own[NormOfR] = norms(comm, state.residual(), rows);
    if (now_.iterations > 0) ended_ = std::move(now_);
    now_ = std::move(next);
    takeEstimates(scalars);
    scalars.own[NormOfLeftR] = scalars.residualNorm;
  }

  void takeEstimates(Scalars& scalars) {
    latestIsFormed_ = false;
    for (int c = 0; c < width; ++c) scalars.residualNorm[c] = now_.matrices[c].residualNorm();
  }

  std::vector<bool> activeColumns(const Scalars& scalars, const Stopping& stopping) const {
    std::vector<bool> active(width);
    for (int c = 0; c < width; ++c) {
      const Goal& goal = now_.goals[c];
      active[c] = goal.givenUp == StopReason::Converged && !now_.matrices[c].isExhausted() &&
                  scalars.scaledResidual(c) > std::min(stopping.tolerance, goal.estimate);
    }
    return active;
  }

  std::optional<StopReason> step(State& state, const Stopping& stopping,
                                 IterationHooks& hooks) override {
    const auto firstSum = [&](PerColumn& sums) {
      const bool goOn = sumWithRiders(sums, state, hooks);
      ended_ = {};  // Its basis is about to be overwritten.
      if (now_.iterations == 0) state.releaseUnusedSlots();
      return goOn;
    };
    const auto reason = arnoldi_.extend(now_.matrices, activeColumns(state.scalars, stopping),
                                        now_.reformed, firstSum);
    if (reason) return reason;
    ++now_.iterations;
    takeEstimates(state.scalars);
    return std::nullopt;
  }

  std::optional<StopReason> judge(State& state, const Stopping& stopping) override {
    Scalars& scalars = state.scalars;
    const std::vector<bool> active = activeColumns(scalars, stopping);
    // A column is judged as soon as it pauses, so that it does not wait for the others to go on.
    bool goesOn = false;
    bool due = false;
    for (int c = 0; c < width; ++c) {
      goesOn = goesOn || active[c];
      due = due || (!active[c] && !now_.goals[c].judged);
    }
    if (now_.cutShort || (goesOn && !due)) return std::nullopt;
    const std::vector<Truth> truths = measureLatest(state);
    StopReason worst = StopReason::Converged;
    for (int c = 0; c < width; ++c) {
      if (active[c]) continue;
      if (!std::isfinite(truths[c].scaledNorm)) return StopReason::NotANumber;
      const std::optional<StopReason> verdict =
          judgeColumn(c, scalars.scaledResidual(c), truths[c], stopping.tolerance);
      now_.goals[c].judged = verdict.has_value();
      goesOn = goesOn || !verdict;
      if (verdict && *verdict != StopReason::Converged) worst = *verdict;
    }
    if (goesOn) return std::nullopt;
    for (int c = 0; c < width && (cycle.testsExplicitly() || worst != StopReason::Converged); ++c)
      scalars.residualNorm[c] = truths[c].scaledNorm * scalars.scale[c];
    return worst;
  }

  std::vector<Truth> measureLatest(State& state) {
    const Scalars& scalars = state.scalars;
    updateLatest(state);
    const Columns& latest = state.vectors()[Latest];
    // The first is the problem's own, by which an exact guess has none.
    const Columns& r = now_.iterations == 0 ? state.residual() : arnoldi_.residualOf(latest);
    const PerColumn norm = norms(comm, r, rows);
    const PerColumn& scale = cycle.testsExplicitly() ? scalars.explicitScale : scalars.scale;
    const PerColumn& toRegain = scalars.measureToRegain;
    const bool regains = std::any_of(toRegain.begin(), toRegain.end(),
                                     [](double each) { return std::isfinite(each); });
    const PerColumn reached = regains ? arnoldi_.measure(r) : PerColumn(width);
    PerColumn terms(width);
    if (cycle.flexible && !cycle.testsExplicitly() &&
        preconditioner.kind != PreconditionerKind::Identity) {
      const OwnedColumns sizes(rows, width);
      product.applyAbsolute(latest, *sizes, Product::Entries::All);
      terms = norms(comm, *sizes, rows);
    }
    std::vector<Truth> truths(width);
    for (int c = 0; c < width; ++c) {
      truths[c] = {norm[c] / scale[c], reached[c] > 0 ? toRegain[c] / reached[c] : 1,
                   norm[c] <= 8 * Precision::epsilon * terms[c]};
    }
    return truths;
  }

  // For a column that is not active. Returns nothing if it has been made so, or needs a new cycle.
  std::optional<StopReason> judgeColumn(int c, double estimate, const Truth& truth,
                                        double tolerance) {
    Goal& goal = now_.goals[c];
    const Hessenberg& matrix = now_.matrices[c];
    // Belos' flexible form trusts the estimate alone, and so converges where rounding is the limit.
    const bool met = truth.scaledNorm <= tolerance || (truth.allRounding && estimate <= tolerance);
    if (met && truth.shortfall >= 1) return StopReason::Converged;
    if (goal.givenUp != StopReason::Converged) return goal.givenUp;
    if (matrix.startNorm() == 0) return StopReason::Breakdown;

    const double aim = std::min(tolerance, goal.estimate);
    const double gap = met || cycle.testsExplicitly() ? 0 : std::abs(truth.scaledNorm - estimate);
    // What re-forming has added to the rounding ends with the cycle.
    if (matrix.isExhausted() || estimate == 0 || (gap > aim && now_.reformed)) {
      now_.cutShort = true;
      return std::nullopt;
    }
    if (gap > aim) return StopReason::LossOfAccuracy;
    double lower = aim - 1.5 * gap;  // as in Belos' StatusTestImpResNorm
    while (lower < 0) lower += gap / 10;
    if (met) lower = estimate * std::sqrt(truth.shortfall);
    goal.estimate = std::min(lower, std::nextafter(estimate, 0.0));
    return std::nullopt;
  }

  bool hasEnded() const override { return now_.cutShort || now_.iterations >= cycle.length; }

  std::optional<StopReason> beginNext(State& state, const Stopping& stopping) override {
    Scalars& scalars = state.scalars;
    if (!(now_.cutShort && now_.reformed)) {  // That restart is a failure's.
      if (scalars.restarts >= cycle.maximumRestarts) return StopReason::MaximumRestarts;
      ++scalars.restarts;
    }
    updateLatest(state);
    const Columns& r = arnoldi_.residualOf(state.vectors()[Latest]);
    arnoldi_.releaseTail();
    takeLatest(state, rows);
    copyRows(r, state.residual(), rows);
    const Cycle last = now_;
    restart(state);
    for (int c = 0; c < width; ++c) {
      const bool unmet = scalars.scaledResidual(c) > stopping.tolerance;
      now_.goals[c].givenUp = last.goals[c].givenUp;
      if (unmet && last.matrices[c].steps() > 0)
        now_.goals[c].givenUp = whyFutile(last.matrices[c], scalars.residualNorm[c]);
    }
    return std::nullopt;
  }

  // Converged if another cycle may get further than the one that has left this true norm.
  StopReason whyFutile(const Hessenberg& last, double norm) const {
    const bool noGain = last.residualNorm() >= (1 - 8 * Precision::epsilon) * last.startNorm();
    if (last.isSingular() && noGain) return StopReason::Breakdown;
    if (last.isExhausted() && !last.isSingular() && norm > last.startNorm() / 2)
      return StopReason::HappyBreakdown;
    return noGain && last.steps() == cycle.length ? StopReason::Stagnation : StopReason::Converged;
  }

  void formLatest(State& state) override {
    updateLatest(state);
    latestMayBeSaved_ = latestMayBeSaved_ || state.scalars.isWithinCycle();
  }

  // A generation of the cycle's start pins the slot, but not this vector of it.
  void updateLatest(State& state) {
    if (latestIsFormed_) return;
    if (std::exchange(latestMayBeSaved_, false)) state.moveToUnpinnedSlot();
    const Slot& slot = state.vectors();
    arnoldi_.addCorrection(now_.matrices, slot[X], slot[Latest]);
    state.scalars.own[NormOfLatest] = norms(comm, slot[Latest], rows);
    latestIsFormed_ = true;
  }

  void finish(State& state) override {
    updateLatest(state);
    now_ = ended_ = {};
    arnoldi_.releaseBasis();
    takeLatest(state, rows);
  }

  bool latestMatches(const State& state) override {
    return allClose(norms(comm, state.vectors()[Latest], rows), state.scalars.own[NormOfLatest],
                    Precision::tight(), 0);
  }

  void rescale(State& state) override {
    const PerColumn now = arnoldi_.leftNorms(state.residual());
    for (int c = 0; c < width; ++c) {
      const double ratio = now[c] / std::exchange(state.scalars.own[NormOfLeftR][c], now[c]);
      if (!std::isnormal(ratio)) continue;
      state.scalars.scale[c] *= ratio;
      state.scalars.residualNorm[c] *= ratio;
    }
  }

  // The error of a re-formed basis lasts only as long as its cycle. So it must be small beside what
  // the residual will have fallen by at that cycle's end, at its rate so far.
  double errorAllowed(const Scalars& scalars, double tolerance) const {
    double allowed = Precision::loose();
    for (int c = 0; c < width; ++c) {
      const Hessenberg& matrix = now_.matrices[c];
      if (matrix.steps() == 0) continue;
      const double fall = std::pow(matrix.residualNorm() / matrix.startNorm(),
                                   static_cast<double>(cycle.length) / matrix.steps());
      const double needed = tolerance * scalars.scale[c] / matrix.startNorm();
      allowed = std::min(allowed, std::max(fall, needed) / 100);
    }
    return std::max(allowed, Precision::tight());
  }

  bool rejoin(State& state, const Stopping& stopping) override {
    if (!now_.reformed) return false;
    const double allowed = errorAllowed(state.scalars, stopping.tolerance);
    if (!arnoldi_.isOrthonormal(now_.matrices, std::max(allowed, Precision::moderate())) ||
        !arnoldi_.satisfiesRelation(now_.matrices, allowed))
      return false;
    state.scalars.iteration = now_.startedAt + now_.iterations;
    takeEstimates(state.scalars);
    return true;
  }

  Arnoldi arnoldi_;
  Cycle now_;
  Cycle ended_;
  bool latestIsFormed_ = false;  // in the current slot, for the current step
  bool latestMayBeSaved_ = false;
};

}  // namespace ESR::ESR_INSTANCE
