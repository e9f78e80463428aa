// MINRES (Paige and Saunders, "Solution of Sparse Indefinite Systems of Linear Equations"), with a
// positive definite preconditioner P. The residual has a recurrence too (Choi, "Iterative Methods
// for Singular Linear Equations and Least-Squares Problems"), so that testing it needs no product.
//
// u and the u before it are Lanczos vectors of the lengths β = √(uᴴP u), y = P u, and the w are the
// last two directions. The measure is rᴴP r = φ². A complex A is Hermitian, so that all the
// scalars are real.
#pragma once

#include "methods/BiCGStab.hpp"

namespace ESR::ESR_INSTANCE {

// The factors of one column's update. The defaults leave x and r as they are.
struct MinresUpdate {
  double wFromY = 0;
  double wFromW = 0;
  double wFromWBefore = 0;
  double xFromW = 0;
  double rFromR = 1;
  double rFromT = 0;
};

// All of the new state, in which u = t and y = D z. Gives rᴴr, yᴴ u_before and the squares of both
// w.
template <class Diagonal>
struct MinresAdvance {
  MinresUpdate by;
  Diagonal d;
  const Scalar *z, *t, *x, *r, *u, *w, *wBefore, *y;
  Scalar *nextX, *nextR, *nextU, *nextW, *nextY;

  KOKKOS_FORCEINLINE_FUNCTION Kernels::Terms operator()(int i) const {
    const Scalar oldW = w[i];
    const Scalar oldU = u[i];
    const Scalar newW = by.wFromY * y[i] + by.wFromW * oldW + by.wFromWBefore * wBefore[i];
    const Scalar newR = by.rFromR * r[i] + by.rFromT * t[i];
    const Scalar newY = d[i] * z[i];
    nextX[i] = x[i] + by.xFromW * newW;
    nextR[i] = newR;
    nextU[i] = t[i];
    nextW[i] = newW;
    nextY[i] = newY;
    return {Kernels::squareOf(newR), Kernels::realTerm(newY, oldU),
            Kernels::squareOf(newW) + Kernels::squareOf(oldW)};
  }
};

class Minres final : public Iteration {
 public:
  enum Vectors { X, R, U, UBefore, W, WBefore, Y };
  enum OwnScalars {
    SquareOfBeta,
    BetaBefore,  // 0 in a column that has just started
    Overlap,     // yᴴ u_before
    Cosine,
    Sine,
    DeltaBar,
    Epsilon,
    Phi,
    SquaresOfW,
    LastTrueNorm,
    Swapped,  // 1 if each vector and the one before it are in each other's places
    OwnScalarCount
  };

  static const Method& method() {
    static const Method schema{"MINRES",
                               "generation of MINRES",
                               true,
                               {{"x"}, {"r"}, {"u 1"}, {"u 2"}, {"w 1"}, {"w 2"}, {"y"}},
                               Y,
                               OwnScalarCount,
                               {},
                               [](const Operands& given) -> std::unique_ptr<Iteration> {
                                 return std::make_unique<Minres>(given);
                               },
                               &BiCGStab::method()};
    return schema;
  }

  explicit Minres(const Operands& operands)
      : Iteration(operands), t_(rows, width), z_(preconditioner.isPointwise() ? 0 : rows, width) {}

  PerColumn measure(const State& state) override { return weightedSquare(state.residual()); }

  bool preconditionerMatches(const State& state) override {
    return allClose(weightedSquare(inRoles(state)[U]), state.scalars.own[SquareOfBeta],
                    Precision::tight());
  }

  bool vectorsMatch(const State& state, double relative) override {
    const Slot now = inRoles(state);
    const std::vector<PerColumn>& own = state.scalars.own;
    const PerColumn sums = sumsOf(4, [&](Piece piece, double* sum) {
      sum[0] += piece.dot(now[U], now[Y]);
      sum[1] += piece.dot(now[W], now[W]) + piece.dot(now[WBefore], now[WBefore]);
      sum[2] += piece.dot(now[Y], now[UBefore]);
      sum[3] += piece.absoluteDot(now[Y], now[UBefore]);
    });
    for (int c = 0; c < width; ++c) {
      const double* sum = &sums[4 * c];
      if (!allClose({sum[0], sum[1]}, {own[SquareOfBeta][c], own[SquaresOfW][c]}, relative) ||
          !(std::abs(sum[2] - own[Overlap][c]) <= relative * sum[3] + Precision::nearUnderflow()))
        return false;
    }
    return true;
  }

 private:
  using Update = MinresUpdate;

  // A new vector takes the place of the one before the last, so that the last need not move.
  static Slot inRoles(const State& state) {
    Slot slot = state.vectors();
    if (state.scalars.own[Swapped][0] != 0) {
      std::swap(slot[U], slot[UBefore]);
      std::swap(slot[W], slot[WBefore]);
    }
    return slot;
  }

  void start(State& state) override {
    const Slot& now = state.vectors();
    Scalars& scalars = state.scalars;
    for (const int vector : {UBefore, W, WBefore}) setZero(now[vector]);
    copyRows(now[R], now[U], rows);
    scalars.own[SquareOfBeta] = scalars.measure = weightedSquare(now[R]);
    copyRows(*t_, now[Y], rows);
    scalars.residualNorm = norms(comm, now[R], rows);
    scalars.own[Cosine].assign(width, -1);
    for (int c = 0; c < width; ++c) scalars.own[Phi][c] = std::sqrt(std::abs(scalars.measure[c]));
  }

  // Belos wants φ below the tolerance too, although it divides it by the plain norm's scale.
  static bool goesOn(const Scalars& scalars, int c, const Stopping& stopping) {
    return isActive(scalars, c, stopping) ||
           (scalars.residualNorm[c] > 0 &&
            scalars.own[Phi][c] / scalars.scale[c] > stopping.tolerance);
  }

  std::optional<StopReason> step(State& state, const Stopping& stopping,
                                 IterationHooks& hooks) override {
    Scalars& scalars = state.scalars;
    const std::vector<PerColumn>& own = scalars.own;
    const Slot now = inRoles(state);
    PerColumn alpha = product.multiplyAndDot(now[Y], *t_);
    if (!sumWithRiders(alpha, state, hooks)) return StopReason::StopRequested;

    // t = A y / β − (β / β_before) u_before − (α / β) u
    std::vector<bool> active(width);
    std::vector<std::array<double, 3>> factors(width);
    for (int c = 0; c < width; ++c) {
      active[c] = goesOn(scalars, c, stopping);
      if (!active[c]) continue;
      if (own[SquareOfBeta][c] < 0) return StopReason::NotPositiveDefinite;
      if (own[SquareOfBeta][c] == 0) return StopReason::Breakdown;
      const double beta = std::sqrt(own[SquareOfBeta][c]);
      const double back = own[BetaBefore][c] != 0 ? 1 / own[BetaBefore][c] : 0;
      alpha[c] = alpha[c] / own[SquareOfBeta][c] - own[Overlap][c] * back;
      factors[c] = {1 / beta, -beta * back, -alpha[c] / beta};
    }
    const PerColumn squares = nextLanczosVector(now, factors);
    for (int c = 0; c < width; ++c) {
      if (!std::isfinite(squares[c])) return StopReason::NotANumber;
      if (squares[c] < 0) return StopReason::NotPositiveDefinite;
    }

    Scalars next = scalars;
    std::vector<Update> updates(width);
    for (int c = 0; c < width; ++c) {
      if (active[c] && !rotate(next, c, alpha[c], std::sqrt(squares[c]), updates[c]))
        return StopReason::Breakdown;
    }
    next.own[Swapped].assign(width, 1 - own[Swapped][0]);
    scalars = std::move(next);
    state.moveToUnpinnedSlot();
    const PerColumn sums = advance(now, inRoles(state), updates);
    scalars.own[SquareOfBeta] = squares;
    for (int c = 0; c < width; ++c) {
      if (active[c]) setResidualNorm(scalars, c, sums[3 * c], scalars.measure[c]);
      scalars.own[Overlap][c] = sums[3 * c + 1];
      scalars.own[SquaresOfW][c] = sums[3 * c + 2];
    }
    return std::nullopt;
  }

  // Returns tᴴP t. A pointwise preconditioner needs no P t in memory, and another leaves it in z.
  PerColumn nextLanczosVector(const Slot& now, const std::vector<std::array<double, 3>>& factors) {
    const bool pointwise = preconditioner.isPointwise();
    const Scalar* diagonal = preconditioner.factors();
    PerColumn squares = sweeps.fuse("ESR::lanczos", 1, [&](Piece piece, double* sum) {
      const auto [ofProduct, ofUBefore, ofU] = factors[piece.column];
      piece.setToSum(*t_, piece.times(ofProduct, *t_), piece.times(ofUBefore, now[UBefore]),
                     piece.times(ofU, now[U]));
      if (pointwise) *sum += piece.weightedSquare(diagonal, *t_);
    });
    if (!pointwise) {
      preconditioner.apply(map, *t_, *z_);
      squares = sweeps.dots(*t_, *z_);
    }
    sumOverRanks(comm, squares);
    return squares;
  }

  // One more reflection of the tridiagonal matrix. Returns false if that is singular.
  static bool rotate(Scalars& scalars, int c, double alpha, double nextBeta, Update& update) {
    const auto own = [&](OwnScalars name) -> double& { return scalars.own[name][c]; };
    const double delta = own(Cosine) * own(DeltaBar) + own(Sine) * alpha;
    const double gammaBar = own(Sine) * own(DeltaBar) - own(Cosine) * alpha;
    const double gamma = std::hypot(gammaBar, nextBeta);
    if (gamma == 0) return false;
    const double epsilon = std::exchange(own(Epsilon), own(Sine) * nextBeta);
    own(DeltaBar) = -own(Cosine) * nextBeta;
    own(Cosine) = gammaBar / gamma;
    own(Sine) = nextBeta / gamma;
    own(BetaBefore) = std::sqrt(own(SquareOfBeta));
    const double length = own(Cosine) * own(Phi);
    own(Phi) *= own(Sine);
    scalars.measure[c] = own(Phi) * own(Phi);
    update = {1 / (own(BetaBefore) * gamma), -delta / gamma, -epsilon / gamma, length,
              own(Sine) * own(Sine),         -length / gamma};
    return true;
  }

  // All of the new state in one pass. Returns rᴴr, Overlap and SquaresOfW.
  PerColumn advance(const Slot& now, const Slot& next, const std::vector<Update>& updates) {
    const bool pointwise = preconditioner.isPointwise();
    if (next[UBefore] != now[U]) {
      copyRows(now[U], next[UBefore], rows);
      copyRows(now[W], next[WBefore], rows);
    }
    return sumsOf(3, [&](Piece piece, double* sum) {
      Kernels::withDiagonal(preconditioner.factors(), [&](auto d) {
        piece.addOverRows<3>(
            MinresAdvance<decltype(d)>{
                updates[piece.column], d, piece.read(pointwise ? *t_ : *z_), piece.read(*t_),
                piece.read(now[X]), piece.read(now[R]), piece.read(now[U]), piece.read(now[W]),
                piece.read(now[WBefore]), piece.read(now[Y]), piece.write(next[X]),
                piece.write(next[R]), piece.write(next[U]), piece.write(next[W]),
                piece.write(next[Y])},
            sum);
      });
    });
  }

  // As in Belos, b − A x has the last word. Where that lags, the method starts anew from it, for as
  // long as it keeps falling.
  std::optional<StopReason> judge(State& state, const Stopping& stopping) override {
    Scalars& scalars = state.scalars;
    bool active = false;
    bool spent = false;  // as a column is that had ended before a resume with another tolerance
    for (int c = 0; c < width; ++c) {
      if (!goesOn(scalars, c, stopping)) continue;
      active = true;
      spent = spent || (scalars.own[SquareOfBeta][c] == 0 && scalars.own[BetaBefore][c] != 0);
    }
    if (spent) {
      state.copyIfPinned(rows);
      restart(state);
    }
    if (active) return std::nullopt;
    if (scalars.iteration == 0) return StopReason::Converged;  // r is the problem's own.
    product.apply(state.solution(), *t_);
    subtractFrom(**rhs, *t_, rows);
    const PerColumn truth = norms(comm, *t_, rows);
    bool met = true;
    bool falls = false;
    for (int c = 0; c < width; ++c) {
      if (!std::isfinite(truth[c])) return StopReason::NotANumber;
      if (truth[c] / scalars.scale[c] <= stopping.tolerance) continue;
      const double last = scalars.own[LastTrueNorm][c];
      met = false;
      falls = falls || last == 0 || truth[c] < last;
    }
    if (met) return StopReason::Converged;
    state.copyIfPinned(rows);
    copyRows(*t_, state.residual(), rows);
    restart(state);
    scalars.own[LastTrueNorm] = truth;
    return falls ? std::nullopt : std::optional(StopReason::LossOfAccuracy);
  }

  // vᴴP v, with P v left in t.
  PerColumn weightedSquare(const Columns& vectors) {
    preconditioner.apply(map, vectors, *t_);
    return dots(comm, vectors, *t_, rows);
  }

  OwnedColumns t_;
  OwnedColumns z_;
};

}  // namespace ESR::ESR_INSTANCE
