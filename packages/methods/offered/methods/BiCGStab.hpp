// BiCGStab, preconditioned from the right (van der Vorst, "Bi-CGSTAB: A Fast and Smoothly
// Converging Variant of Bi-CG for the Solution of Nonsymmetric Linear Systems").
//
// In place of the direction p it keeps d = p − ω v, from which the next is r + β d. So one pass
// gives all of the new state, and sums that can vouch for it. The measure is ‖P s‖².
#pragma once

#include "comm/Collectives.hpp"
#include "comm/Warning.hpp"
#include "linalg/Norms.hpp"
#include "solver/Iteration.hpp"

namespace ESR {

class BiCGStab final : public Iteration {
 public:
  enum Vectors { X, R, D, Shadow };
  // ρ = shadowᵀr. β is 0 in a column that has just started.
  enum OwnScalars {
    Rho,
    Beta,
    SquareOfD,
    SquareOfShadow,
    Fingerprint,
    LastTrueNorm,
    OwnScalarCount
  };

  static const Method& method() {
    static const Method schema{"BiCGStab",
                               "generation of BiCGStab",
                               false,
                               {{"x"}, {"r"}, {"d"}, {"shadow", Method::Saved::Once}},
                               -1,
                               OwnScalarCount,
                               {},
                               [](const Operands& given) -> std::unique_ptr<Iteration> {
                                 return std::make_unique<BiCGStab>(given);
                               }};
    return schema;
  }

  explicit BiCGStab(const Operands& operands)
      : Iteration(operands),
        s_(preconditioner.isPointwise() ? 0 : rows, width),
        v_(rows, width),
        t_(rows, width),
        y_(product.inputRows(), width),
        z_(product.inputRows(), width) {}

  PerColumn measure(const State& state) override {
    preconditioner.apply(map, state.residual(), *t_);
    return dots(comm, *t_, *t_, rows);
  }

  bool preconditionerMatches(const State& state) override {
    return hasFingerprint(state.scalars.own[Fingerprint]);
  }

  bool vectorsMatch(const State& state, double relative) override {
    const Slot& now = state.vectors();
    const std::vector<PerColumn>& own = state.scalars.own;
    const PerColumn sums = sumsOf(4, [&](Piece piece, double* sum) {
      sum[0] += piece.dot(now[D], now[D]);
      sum[1] += piece.dot(now[Shadow], now[Shadow]);
      sum[2] += piece.dot(now[Shadow], now[R]);
      sum[3] += piece.absoluteDot(now[Shadow], now[R]);
    });
    for (int c = 0; c < width; ++c) {
      const double* sum = &sums[4 * c];
      if (!allClose({sum[0], sum[1]}, {own[SquareOfD][c], own[SquareOfShadow][c]}, relative) ||
          !(std::abs(sum[2] - own[Rho][c]) <= relative * sum[3] + Precision::nearUnderflow()))
        return false;
    }
    return true;
  }

 private:
  static constexpr double epsilon = Precision::epsilon;

  void start(State& state) override {
    state.scalars.measure = measure(state);
    state.scalars.own[Fingerprint] = fingerprint();
    state.scalars.largestResidualNorm.resize(width);
    startColumns(state, std::vector<bool>(width, true));
  }

  // shadow = r and d = 0
  void startColumns(State& state, const std::vector<bool>& chosen) const {
    const Slot& now = state.vectors();
    const PerColumn squares = dots(comm, now[R], now[R], rows);
    std::vector<PerColumn>& own = state.scalars.own;
    for (int c = 0; c < width; ++c) {
      if (!chosen[c]) continue;
      std::copy_n(columnOf(now[R], c), rows, columnOf(now[Shadow], c));
      std::fill_n(columnOf(now[D], c), rows, 0.0);
      own[Rho][c] = own[SquareOfShadow][c] = squares[c];
      own[Beta][c] = own[SquareOfD][c] = 0;
      state.scalars.residualNorm[c] = std::sqrt(squares[c]);
    }
  }

  std::optional<StopReason> step(State& state, const Stopping& stopping,
                                 IterationHooks& hooks) override {
    Scalars& scalars = state.scalars;
    const PerColumn& beta = scalars.own[Beta];
    const Slot& now = state.vectors();

    // p = r + β d,  y = P p,  v = A y,  α = ρ / shadowᵀv
    multiplyPreconditioned(now[R], beta, now[D], *y_, *v_);
    PerColumn pivots = sweeps.fuse("ESR::pivot", 2, [&](Piece piece, double* sum) {
      sum[0] += piece.dot(now[Shadow], *v_);
      sum[1] += piece.absoluteDot(now[Shadow], *v_);
    });
    if (!sumWithRiders(pivots, state, hooks)) return StopReason::StopRequested;
    std::vector<bool> active(width);
    PerColumn minusAlpha(width);
    for (int c = 0; c < width; ++c) {
      active[c] = isActive(scalars, c, stopping);
      if (!active[c]) continue;
      if (!std::isfinite(pivots[2 * c + 1])) return StopReason::NotANumber;
      // With a pivot that is all rounding, the column takes only the second half of the step.
      const bool usable = std::abs(pivots[2 * c]) > epsilon * pivots[2 * c + 1];
      if (!usable && beta[c] == 0) return StopReason::Breakdown;
      if (usable) minusAlpha[c] = -scalars.own[Rho][c] / pivots[2 * c];
    }

    // s = r − α v,  z = P s,  t = A z,  ω = tᵀs / tᵀt
    multiplyPreconditioned(now[R], minusAlpha, *v_, *z_, *t_);
    const PerColumn halfway = sumsOf(4, [&](Piece piece, double* sum) {
      measureHalfway(piece, now[R], minusAlpha[piece.column], sum);
    });
    PerColumn omega(width);
    for (int c = 0; c < width; ++c) {
      if (!active[c]) continue;
      const double* sum = &halfway[4 * c];
      omega[c] = sum[1] != 0 ? sum[0] / sum[1] : 0;
      if (!std::isfinite(omega[c] + sum[1])) return StopReason::NotANumber;
      scalars.largestResidualNorm[c] = std::max(scalars.largestResidualNorm[c], std::sqrt(sum[2]));
      scalars.measure[c] = sum[3];
    }
    finishStep(state, active, minusAlpha, omega, stopping);
    return std::nullopt;
  }

  // Adds tᵀs, tᵀt, sᵀs and zᵀz to `sums`.
  void measureHalfway(Piece piece, const Columns& residual, double minusAlpha, double* sums) const {
    const double* r = piece.of(residual);
    const double* v = piece.of(*v_);
    const double* t = piece.of(*t_);
    const double* z = piece.of(*z_);
    double ts = 0;
    double tt = 0;
    double ss = 0;
    double zz = 0;
#pragma omp simd reduction(+ : ts, tt, ss, zz)
    for (int i = piece.chunk.first; i < piece.chunk.end; ++i) {
      const double s = r[i] + minusAlpha * v[i];
      ts += t[i] * s;
      tt += t[i] * t[i];
      ss += s * s;
      zz += z[i] * z[i];
    }
    sums[0] += ts;
    sums[1] += tt;
    sums[2] += ss;
    sums[3] += zz;
  }

  // x += α y + ω z,  d = p − ω v,  r = s − ω t,  β = (ρ' / ρ)(α / ω)
  void finishStep(State& state, const std::vector<bool>& active, const PerColumn& minusAlpha,
                  const PerColumn& omega, const Stopping& stopping) {
    Scalars& scalars = state.scalars;
    std::vector<PerColumn>& own = scalars.own;
    const Slot& now = state.vectors();
    const Slot& next = state.moveToUnpinnedSlot();
    const PerColumn sums = sumsOf(3, [&](Piece piece, double* sum) {
      const int c = piece.column;
      advance(piece, now, next, {-minusAlpha[c], own[Beta][c], omega[c]}, sum);
    });
    // Below this ρ has few digits left, and going on tends to stagnate.
    const double leastCosine = std::pow(epsilon, 0.75);
    std::vector<bool> stuck(width);
    for (int c = 0; c < width; ++c) {
      const double rho = sums[3 * c];
      const double before = std::exchange(own[Rho][c], rho);
      own[SquareOfD][c] = sums[3 * c + 2];
      own[Beta][c] = 0;
      if (!active[c]) continue;
      setResidualNorm(scalars, c, sums[3 * c + 1], scalars.measure[c]);
      const double beta = -(rho / before) * (minusAlpha[c] / omega[c]);
      // Where ρ, α or ω has vanished, the column starts anew from its residual.
      const bool usable =
          std::isnormal(beta) &&
          std::abs(rho) > leastCosine * std::sqrt(own[SquareOfShadow][c]) * scalars.residualNorm[c];
      if (usable) own[Beta][c] = beta;
      stuck[c] = !usable && isActive(scalars, c, stopping);
    }
    if (std::find(stuck.begin(), stuck.end(), true) == stuck.end()) return;
    scalars.startedAt = scalars.iteration + 1;
    startColumns(state, stuck);
  }

  // Adds shadowᵀr, rᵀr and dᵀd to `sums`.
  void advance(Piece piece, const Slot& now, const Slot& next, std::array<double, 3> factors,
               double* sums) const {
    const double alpha = factors[0];
    const double beta = factors[1];
    const double omega = factors[2];
    const double* x = piece.of(now[X]);
    const double* r = piece.of(now[R]);
    const double* d = piece.of(now[D]);
    const double* shadow = piece.of(now[Shadow]);
    const double* v = piece.of(*v_);
    const double* t = piece.of(*t_);
    const double* y = piece.of(*y_);
    const double* z = piece.of(*z_);
    double* nextX = piece.of(next[X]);
    double* nextR = piece.of(next[R]);
    double* nextD = piece.of(next[D]);
    double rho = 0;
    double rr = 0;
    double dd = 0;
#pragma omp simd reduction(+ : rho, rr, dd)
    for (int i = piece.chunk.first; i < piece.chunk.end; ++i) {
      const double direction = r[i] + beta * d[i] - omega * v[i];
      const double residual = r[i] - alpha * v[i] - omega * t[i];
      nextX[i] = alpha * y[i] + omega * z[i] + x[i];
      nextR[i] = residual;
      nextD[i] = direction;
      rho += shadow[i] * residual;
      rr += residual * residual;
      dd += direction * direction;
    }
    sums[0] += rho;
    sums[1] += rr;
    sums[2] += dd;
  }

  std::optional<StopReason> judge(State& state, const Stopping& stopping) override {
    if (Iteration::judge(state, stopping) && confirmConvergence(state, stopping.tolerance))
      return StopReason::Converged;
    return std::nullopt;
  }

  // After large residuals, r may be far from b − A x. A column that has not truly converged goes on
  // from the latter, in the rows where the two differ by more than that row's rounding.
  bool confirmConvergence(State& state, double tolerance) {
    if (rhs == nullptr) return true;
    product.apply(state.solution(), *t_);
    product.applyAbsolute(state.solution(), *v_, Product::Entries::All);
    for (int c = 0; c < width; ++c) {
      forEachRowOf(rows, [&](int row) {
        const double truth = (*rhs)(row, c) - t_(row, c);
        const double kept = state.residual()(row, c);
        t_(row, c) = std::abs(truth - kept) > 8 * epsilon * v_(row, c) ? truth : kept;
      });
    }
    const PerColumn norm = norms(comm, *t_, rows);
    std::vector<bool> replaced(width);
    for (int c = 0; c < width; ++c) {
      if (!(norm[c] > std::max(tolerance, epsilon * epsilon) * state.scalars.scale[c])) continue;
      // An operator that is itself inexact sets a limit, at which Belos would have stopped too.
      double& last = state.scalars.own[LastTrueNorm][c];
      replaced[c] = last == 0 || norm[c] < last / 2;
      if (!replaced[c]) {
        warnOnce(rankIn(comm) == 0, "BiCGStab has met the tolerance, but b - A x stays above it");
        continue;
      }
      last = norm[c];
      state.copyIfPinned(rows);
      std::copy_n(columnOf(*t_, c), rows, columnOf(state.residual(), c));
    }
    if (std::find(replaced.begin(), replaced.end(), true) == replaced.end()) return true;
    state.scalars.startedAt = state.scalars.iteration;
    startColumns(state, replaced);
    return false;
  }

  // preconditioned = P (a + factor b),  image = A preconditioned
  void multiplyPreconditioned(const Columns& a, const PerColumn& factor, const Columns& b,
                              const Columns& preconditioned, const Columns& image) {
    const bool pointwise = preconditioner.isPointwise();
    const double* diagonal = preconditioner.factors();
    sweeps.fuse("ESR::combine", 0, [&](Piece piece, double* /*sums*/) {
      const Columns& sum = pointwise ? preconditioned : *s_;
      piece.setToSum(sum, piece.times(1, a), piece.times(factor[piece.column], b));
      if (diagonal != nullptr) piece.multiplyByDiagonal(sum, diagonal, sum);
    });
    if (!pointwise) {
      preconditioner.apply(map, *s_, image);
      copyRows(image, preconditioned, rows);
    }
    product.multiply(preconditioned, image);
  }

  OwnedColumns s_;
  OwnedColumns v_;
  OwnedColumns t_;
  OwnedColumns y_;
  OwnedColumns z_;
};

}  // namespace ESR
