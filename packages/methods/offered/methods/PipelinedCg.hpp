// CG whose two reductions overlap the preconditioner and the product (Gropp's variant, in Ghysels
// and Vanroose, "Hiding global synchronization latency in the preconditioned conjugate gradient
// algorithm"). It keeps z = P r and q = A p by recurrences. Both follow from the state, so it is
// saved and recovered as Cg is.
#pragma once

#include "methods/Cg.hpp"

namespace ESR::ESR_INSTANCE {

class PipelinedCg final : public Cg {
 public:
  // Cg's, with this recurrence where it is asked for and has a preconditioner to overlap.
  static const Method& method() {
    static const Method schema = [] {
      Method either = Cg::method();
      either.makeIteration = [](const Operands& given) -> std::unique_ptr<Iteration> {
        if (!given.pipelined || given.preconditioner.isPointwise())
          return std::make_unique<Cg>(given);
        return std::make_unique<PipelinedCg>(given);
      };
      return either;
    }();
    return schema;
  }

  explicit PipelinedCg(const Operands& operands)
      : Cg(operands), z_(product.inputRows(), width), image_(rows, width) {}

 private:
  std::optional<StopReason> step(State& state, const Stopping& stopping,
                                 IterationHooks& hooks) override {
    if (hasLookedAhead && !mayHaveDrifted(state.scalars, stopping)) {
      product.sendCopies(state.vectors()[P], false);
    } else {
      formAnew(state);
    }
    if (!sumWithRiders(sums_, state, hooks, [&] { preconditioner.apply(map, *q_, *image_); }))
      return StopReason::StopRequested;
    Descents descents;
    if (const auto reason = beginDescents(state, stopping, descents)) return reason;

    // r −= α q,  z −= α P q
    const Slot& next = state.vectors();
    sums_ = sweeps.fuse("ESR::residual", SumsOfColumn, [&](Piece piece, double* sums) {
      const auto& descent = descents[piece.column];
      piece.setToSum(next[R], Piece::Term{1, descent.r}, piece.times(-descent.alpha, *q_));
      piece.setToSum(*z_, piece.times(1, *z_), piece.times(-descent.alpha, *image_));
      addMeasures(piece, next[R], *z_, sums);
    });
    Requests::sumDuring(comm, sums_, [&] { product.multiply(*z_, *image_); });
    // Such a step leaves z little but its rounding.
    if (hasFallenFar(state.scalars, descents)) {
      precondition(next[R]);
      product.multiply(*z_, *image_);
      sums_ = measureResidual(next[R], *z_);
      sumOverRanks(comm, sums_);
    }
    const PerColumn ratios = takeResidual(descents, state.scalars);
    for (int c = 0; c < width; ++c) descents[c].beta = ratios[c];

    // x += α p,  p = z + β p,  q = A z + β q
    sums_ = sweeps.fuse("ESR::turn", SumsOfColumn, [&](Piece piece, double* sums) {
      piece.forEachRow(Turn{descents[piece.column], piece.read(*z_)});
      piece.setToSum(*q_, piece.times(1, *image_), piece.times(ratios[piece.column], *q_));
      sums[Pq] += piece.dot(next[P], *q_);
    });
    noteCoefficients(descents, state.scalars, hooks);
    return std::nullopt;
  }

  // A recurrence keeps the rounding of the largest vector that it has held.
  bool mayHaveDrifted(const Scalars& scalars, const Stopping& stopping) const {
    constexpr int longest = 50;
    for (int c = 0; c < width; ++c) {
      if (isActive(scalars, c, stopping) && std::abs(scalars.measure[c]) < farFall * formedAt_[c])
        return true;
    }
    return scalars.iteration - formedIn_ >= longest;
  }

  bool hasFallenFar(const Scalars& scalars, const Descents& descents) const {
    for (int c = 0; c < width; ++c) {
      if (descents[c].alpha != 0 &&
          std::abs(sums_[SumsOfColumn * c + Rz]) < farFall * std::abs(scalars.measure[c]))
        return true;
    }
    return false;
  }

  void formAnew(const State& state) {
    const PerColumn pq = product.multiplyAndDot(state.vectors()[P], *q_);
    precondition(state.residual());
    sums_.assign(static_cast<std::size_t>(SumsOfColumn) * width, 0);
    formedAt_.clear();
    for (int c = 0; c < width; ++c) {
      sums_[SumsOfColumn * c + Pq] = pq[c];
      formedAt_.push_back(std::abs(state.scalars.measure[c]));
    }
    formedIn_ = state.scalars.iteration;
    hasLookedAhead = true;
  }

  void precondition(const Columns& r) {
    preconditioner.apply(map, r, *image_);
    copyRows(*image_, *z_, rows);
  }

  static inline const double farFall = Precision::loose();  // of ρ

  OwnedColumns z_;
  OwnedColumns image_;  // P q, and then A z
  PerColumn formedAt_;  // |ρ|, when z and q were last formed anew
  int formedIn_ = 0;
};

}  // namespace ESR::ESR_INSTANCE
