// x += P (b − A x), which with a relaxation for P is Jacobi, Gauss–Seidel or SOR. The measure is
// the square of the last step's length.
//
// r follows from x, but is saved all the same: it shows row by row whose A and b a generation has.
#pragma once

#include "methods/BiCGStab.hpp"

namespace ESR::ESR_INSTANCE {

class FixedPoint final : public Iteration {
 public:
  enum Vectors { X, R };
  enum OwnScalars { NormOfX, Fingerprint, OwnScalarCount };

  static const Method& method() {
    static const Method schema{"Fixed Point",
                               "generation of Fixed Point",
                               false,
                               {{"x"}, {"r"}},
                               -1,
                               OwnScalarCount,
                               {},
                               [](const Operands& given) -> std::unique_ptr<Iteration> {
                                 return std::make_unique<FixedPoint>(given);
                               },
                               &BiCGStab::method()};
    return schema;
  }

  // Of two preconditioners, Belos uses the right one alone.
  explicit FixedPoint(const Operands& operands)
      : Iteration(operands),
        applied_(preconditioner.sides(false).right),
        x_(product.inputRows(), width),
        r_(rows, width) {}

  PerColumn measure(const State& state) override {
    applied_.apply(map, state.residual(), *r_);
    return dots(comm, *r_, *r_, rows);
  }

  bool preconditionerMatches(const State& state) override {
    return hasFingerprint(state.scalars.own[Fingerprint]);
  }

  bool vectorsMatch(const State& state, double relative) override {
    return allClose(norms(comm, state.solution(), rows), state.scalars.own[NormOfX], relative, 0);
  }

 private:
  void start(State& state) override {
    Scalars& scalars = state.scalars;
    scalars.measure = measure(state);
    scalars.residualNorm = norms(comm, state.residual(), rows);
    scalars.own[NormOfX] = norms(comm, state.solution(), rows);
    scalars.own[Fingerprint] = fingerprint();
  }

  std::optional<StopReason> step(State& state, const Stopping& stopping,
                                 IterationHooks& hooks) override {
    Scalars& scalars = state.scalars;
    const Slot& now = state.vectors();
    std::vector<bool> active(width);
    for (int c = 0; c < width; ++c) active[c] = isActive(scalars, c, stopping);
    applied_.apply(map, now[R], *r_);
    PerColumn sums = sweeps.fuse("ESR::relax", 2, [&](Piece piece, double* sum) {
      piece.setToSum(*x_, piece.times(1, now[X]), piece.times(active[piece.column] ? 1 : 0, *r_));
      sum[0] += piece.dot(*r_, *r_);
      sum[1] += piece.dot(*x_, *x_);
    });
    product.multiply(*x_, *r_);
    const PerColumn squares = sweeps.fuse("ESR::residual", 1, [&](Piece piece, double* sum) {
      piece.setToSum(*r_, piece.times(1, **rhs), piece.times(-1, *r_));
      *sum += piece.dot(*r_, *r_);
    });
    sums.insert(sums.end(), squares.begin(), squares.end());
    if (!sumWithRiders(sums, state, hooks)) return StopReason::StopRequested;

    const Slot& next = state.moveToUnpinnedSlot();
    copyRows(*x_, next[X], rows);
    copyRows(*r_, next[R], rows);
    for (int c = 0; c < width; ++c) {
      scalars.measure[c] = sums[2 * c];
      scalars.own[NormOfX][c] = std::sqrt(sums[2 * c + 1]);
      scalars.residualNorm[c] = std::sqrt(sums[2 * width + c]);
    }
    return std::nullopt;
  }

  Preconditioner applied_;
  OwnedColumns x_;
  OwnedColumns r_;
};

}  // namespace ESR::ESR_INSTANCE
