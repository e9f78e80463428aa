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

namespace ESR::ESR_INSTANCE {

// With s = r − α v: tᴴt, sᴴs, zᴴz and the parts of tᴴs.
struct BiCGStabHalfway {
  Scalar minusAlpha;
  const Scalar *r, *v, *t, *z;

  KOKKOS_FORCEINLINE_FUNCTION Kernels::Terms operator()(int i) const {
    const Scalar s = r[i] + minusAlpha * v[i];
    return {Kernels::squareOf(t[i]), Kernels::squareOf(s), Kernels::squareOf(z[i]),
            Kernels::realTerm(t[i], s), Kernels::imaginaryTerm(t[i], s)};
  }
};

// x += α y + ω z,  d = p − ω v,  r = s − ω t. Gives rᴴr, dᴴd and the parts of shadowᴴr.
struct BiCGStabAdvance {
  Scalar alpha, beta, omega;
  const Scalar *x, *r, *d, *shadow, *v, *t, *y, *z;
  Scalar *nextX, *nextR, *nextD;

  KOKKOS_FORCEINLINE_FUNCTION Kernels::Terms operator()(int i) const {
    const Scalar direction = r[i] + beta * d[i] - omega * v[i];
    const Scalar residual = r[i] - alpha * v[i] - omega * t[i];
    nextX[i] = alpha * y[i] + omega * z[i] + x[i];
    nextR[i] = residual;
    nextD[i] = direction;
    return {Kernels::squareOf(residual), Kernels::squareOf(direction),
            Kernels::realTerm(shadow[i], residual), Kernels::imaginaryTerm(shadow[i], residual)};
  }
};

class BiCGStab final : public Iteration {
 public:
  enum Vectors { X, R, D, Shadow };
  // ρ = shadowᴴr. β is 0 in a column that has just started. Their imaginary parts come last.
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
                               OwnScalarCount + (isComplex ? 2 : 0),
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
    constexpr int count = 3 + Parts::count;
    const PerColumn sums = sumsOf(count, [&](Piece piece, double* sum) {
      sum[0] += piece.dot(now[D], now[D]);
      sum[1] += piece.dot(now[Shadow], now[Shadow]);
      sum[2] += piece.absoluteDot(now[Shadow], now[R]);
      Parts::add(sum + 3, 0, piece.innerProduct(now[Shadow], now[R]));
    });
    for (int c = 0; c < width; ++c) {
      const double* sum = &sums[count * c];
      const Wide change = Parts::at(sum + 3, 0) - get(state.scalars, Rho, c);
      if (!allClose({sum[0], sum[1]}, {own[SquareOfD][c], own[SquareOfShadow][c]}, relative) ||
          !(std::abs(change) <= relative * sum[2] + Precision::nearUnderflow()))
        return false;
    }
    return true;
  }

 private:
  using Factors = std::vector<Wide>;  // by column

  static constexpr double epsilon = Precision::epsilon;

  // ρ or β.
  static Wide get(const Scalars& scalars, OwnScalars name, int c) {
    const std::array parts{scalars.own[name][c],
                           isComplex ? scalars.own[OwnScalarCount + name][c] : 0};
    return Parts::at(parts.data(), 0);
  }
  static void set(Scalars& scalars, OwnScalars name, int c, Wide value) {
    scalars.own[name][c] = std::real(value);
    if (isComplex) scalars.own[OwnScalarCount + name][c] = std::imag(value);
  }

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
      copyRows(someColumns(now[R], c, 1), someColumns(now[Shadow], c, 1), rows);
      setZero(someColumns(now[D], c, 1));
      set(state.scalars, Rho, c, own[SquareOfShadow][c] = squares[c]);
      set(state.scalars, Beta, c, own[SquareOfD][c] = 0);
      state.scalars.residualNorm[c] = std::sqrt(squares[c]);
    }
  }

  std::optional<StopReason> step(State& state, const Stopping& stopping,
                                 IterationHooks& hooks) override {
    Scalars& scalars = state.scalars;
    Factors beta(width);
    for (int c = 0; c < width; ++c) beta[c] = get(scalars, Beta, c);
    const Slot& now = state.vectors();

    // p = r + β d,  y = P p,  v = A y,  α = ρ / shadowᴴv
    multiplyPreconditioned(now[R], beta, now[D], *y_, *v_);
    PerColumn pivots = sweeps.fuse("ESR::pivot", 1 + Parts::count, [&](Piece piece, double* sum) {
      sum[0] += piece.absoluteDot(now[Shadow], *v_);
      Parts::add(sum + 1, 0, piece.innerProduct(now[Shadow], *v_));
    });
    if (!sumWithRiders(pivots, state, hooks)) return StopReason::StopRequested;
    std::vector<bool> active(width);
    Factors minusAlpha(width);
    for (int c = 0; c < width; ++c) {
      active[c] = isActive(scalars, c, stopping);
      if (!active[c]) continue;
      const double* sum = &pivots[(1 + Parts::count) * c];
      const Wide pivot = Parts::at(sum + 1, 0);
      if (!std::isfinite(sum[0])) return StopReason::NotANumber;
      // With a pivot that is all rounding, the column takes only the second half of the step.
      const bool usable = std::abs(pivot) > epsilon * sum[0];
      if (!usable && beta[c] == Wide{}) return StopReason::Breakdown;
      if (usable) minusAlpha[c] = -get(scalars, Rho, c) / pivot;
    }

    // s = r − α v,  z = P s,  t = A z,  ω = tᴴs / tᴴt
    multiplyPreconditioned(now[R], minusAlpha, *v_, *z_, *t_);
    const PerColumn halfway = sumsOf(3 + Parts::count, [&](Piece piece, double* sum) {
      piece.addOverRows<3 + Parts::count>(
          BiCGStabHalfway{static_cast<Scalar>(minusAlpha[piece.column]), piece.read(now[R]),
                          piece.read(*v_), piece.read(*t_), piece.read(*z_)},
          sum);
    });
    Factors omega(width);
    for (int c = 0; c < width; ++c) {
      if (!active[c]) continue;
      const double* sum = &halfway[(3 + Parts::count) * c];
      omega[c] = sum[0] != 0 ? Parts::at(sum + 3, 0) / sum[0] : 0;
      if (!isFinite(omega[c] + sum[0])) return StopReason::NotANumber;
      scalars.largestResidualNorm[c] = std::max(scalars.largestResidualNorm[c], std::sqrt(sum[1]));
      scalars.measure[c] = sum[2];
    }
    finishStep(state, active, minusAlpha, omega, stopping);
    return std::nullopt;
  }

  // The new vectors, and β = (ρ' / ρ)(α / ω)
  void finishStep(State& state, const std::vector<bool>& active, const Factors& minusAlpha,
                  const Factors& omega, const Stopping& stopping) {
    Scalars& scalars = state.scalars;
    std::vector<PerColumn>& own = scalars.own;
    const Slot& now = state.vectors();
    const Slot& next = state.moveToUnpinnedSlot();
    const PerColumn sums = sumsOf(2 + Parts::count, [&](Piece piece, double* sum) {
      const int c = piece.column;
      advance(piece, now, next, {-minusAlpha[c], get(scalars, Beta, c), omega[c]}, sum);
    });
    // Below this ρ has few digits left, and going on tends to stagnate.
    const double leastCosine = std::pow(epsilon, 0.75);
    std::vector<bool> stuck(width);
    for (int c = 0; c < width; ++c) {
      const double* sum = &sums[(2 + Parts::count) * c];
      const Wide rho = Parts::at(sum + 2, 0);
      const Wide before = get(scalars, Rho, c);
      set(scalars, Rho, c, rho);
      set(scalars, Beta, c, 0);
      own[SquareOfD][c] = sum[1];
      if (!active[c]) continue;
      setResidualNorm(scalars, c, sum[0], scalars.measure[c]);
      const Wide beta = -(rho / before) * (minusAlpha[c] / omega[c]);
      // Where ρ, α or ω has vanished, the column starts anew from its residual.
      const bool usable =
          std::isnormal(std::abs(beta)) &&
          std::abs(rho) > leastCosine * std::sqrt(own[SquareOfShadow][c]) * scalars.residualNorm[c];
      if (usable) set(scalars, Beta, c, beta);
      stuck[c] = !usable && isActive(scalars, c, stopping);
    }
    if (std::find(stuck.begin(), stuck.end(), true) == stuck.end()) return;
    scalars.startedAt = scalars.iteration + 1;
    startColumns(state, stuck);
  }

  void advance(Piece piece, const Slot& now, const Slot& next, std::array<Wide, 3> factors,
               double* sums) const {
    const auto factor = [&](int i) { return static_cast<Scalar>(factors.at(i)); };
    piece.addOverRows<2 + Parts::count>(
        BiCGStabAdvance{factor(0), factor(1), factor(2), piece.read(now[X]), piece.read(now[R]),
                        piece.read(now[D]), piece.read(now[Shadow]), piece.read(*v_),
                        piece.read(*t_), piece.read(*y_), piece.read(*z_), piece.write(next[X]),
                        piece.write(next[R]), piece.write(next[D])},
        sums);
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
        const Scalar truth = (*rhs)(row, c) - t_(row, c);
        const Scalar kept = state.residual()(row, c);
        t_(row, c) = std::abs(truth - kept) > 8 * epsilon * std::real(v_(row, c)) ? truth : kept;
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
  void multiplyPreconditioned(const Columns& a, const Factors& factor, const Columns& b,
                              const Columns& preconditioned, const Columns& image) {
    const bool pointwise = preconditioner.isPointwise();
    const Scalar* diagonal = preconditioner.factors();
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

}  // namespace ESR::ESR_INSTANCE
