// Preconditioned conjugate gradients. The measure is ρ = rᵀz, with z = P r.
#pragma once

#include "comm/Collectives.hpp"
#include "linalg/Norms.hpp"
#include "solver/Iteration.hpp"
#include "solver/LocalSolve.hpp"

namespace ESR {

class Cg final : public Iteration {
 public:
  enum Vectors { X, R, P };
  enum OwnScalars { Beta };  // p = z + β p_previous

  static const Method& method() {
    static const Method schema{"PCG",
                               "generation",
                               true,
                               {{"x"}, {"r"}, {"p"}},
                               P,
                               1,
                               {{ProtectedState::Directions, {{P}, {P, true}}},
                                {ProtectedState::DirectionAndResidual, {{P}, {R}}}},
                               [](const Operands& given) -> std::unique_ptr<Iteration> {
                                 return std::make_unique<Cg>(given);
                               }};
    return schema;
  }

  explicit Cg(const Operands& operands) : Iteration(operands), q_(rows, width), zero_(width) {}

  // z_f = p_f − β p_previous,f, and then P_ff r_f = z_f − P_fs r_s: Algorithm 5 of Fridman et al.,
  // "Recovery of Distributed Iterative Solvers for Linear Systems Using Non-Volatile RAM".
  bool reconstruct(const State& state, const LostRows& lost) override {
    if (lost.saved != ProtectedState::Directions) return true;
    if (!lost.samePreconditioner) return false;
    const Slot& now = state.vectors();
    const Columns& z = lost.ofIterationBefore;
    const double* diagonal = preconditioner.factors();
    for (int c = 0; c < width; ++c) {
      for (int row = lost.local.firstLostRow; row < rows; ++row) {
        z(row, c) = now[P](row, c) - state.scalars.own[Beta][c] * z(row, c);
        now[R](row, c) = diagonal != nullptr ? z(row, c) / diagonal[row] : z(row, c);
      }
    }
    if (preconditioner.matrix.is_null()) return preconditioner.isPointwise();
    MatrixProduct matrix(preconditioner.matrix, borrowComm(comm));
    return lost.local.solve(matrix, z, now[R]);
  }

  PerColumn measure(const State& state) override {
    preconditioner.apply(map, state.residual(), *q_);
    return dots(comm, state.residual(), *q_, rows);
  }

  bool preconditionerMatches(const State& state) override {
    return allClose(measure(state), state.scalars.measure, Precision::tight());
  }

  // pᵀr = ρ
  bool vectorsMatch(const State& state, double relative) override {
    return allClose(dots(comm, state.vectors()[P], state.residual(), rows), state.scalars.measure,
                    relative);
  }

  // As p − z is β times the direction before, conjugacy needs no earlier vector: pᵀA (p − z) = 0.
  // The product rounds by ε |p|ᵀ|A||p|, and the recurrence loses a modest multiple of that.
  bool invariantsHold(const State& state) override {
    const Columns& p = state.vectors()[P];
    const OwnedColumns earlier(rows, width);
    preconditioner.apply(map, state.residual(), *earlier);
    sweeps.fuse("ESR::earlier", 0, [&](auto piece, double* /*sums*/) {
      piece.setToSum(*earlier, piece.times(1, p), piece.times(-1, *earlier));
    });
    product.apply(p, *q_);
    const PerColumn across = dots(comm, *earlier, *q_, rows);
    const PerColumn energy = dots(comm, p, *q_, rows);
    product.applyAbsolute(p, *q_, Product::Entries::All);
    PerColumn magnitude = sweeps.fuse("ESR::magnitude", 1, [&](auto piece, double* sum) {
      *sum += piece.absoluteDot(*earlier, *q_) + piece.absoluteDot(p, *q_);
    });
    sumOverRanks(comm, magnitude);
    for (int c = 0; c < width; ++c) {
      const double allowed = Precision::loose() * std::abs(energy[c]) +
                             1000 * Precision::epsilon * magnitude[c] + Precision::nearUnderflow();
      if (!std::isfinite(allowed) || !(std::abs(across[c]) <= allowed)) return false;
    }
    return true;
  }

 private:
  // p = z
  void start(State& state) override {
    const Slot& now = state.vectors();
    setZero(*q_);
    setZero(now[P]);
    const PerColumn sums = updateResidual(zero_, now, now);
    updateDirection(zero_, zero_, now, now);
    for (int c = 0; c < width; ++c) {
      state.scalars.measure[c] = sums[2 * c];
      state.scalars.residualNorm[c] = std::sqrt(sums[2 * c + 1]);
    }
  }

  std::optional<StopReason> step(State& state, const Stopping& stopping,
                                 IterationHooks& hooks) override {
    Scalars& scalars = state.scalars;
    PerColumn& rho = scalars.measure;
    PerColumn& beta = scalars.own[Beta];
    const Slot& now = state.vectors();

    PerColumn pq(width);
    product.applyAndDot(now[P], *q_, pq.data());  // q = A p
    if (!sumWithRiders(pq, state, hooks)) return StopReason::StopRequested;
    PerColumn alpha(width);
    for (int c = 0; c < width; ++c) {
      if (!isActive(scalars, c, stopping)) continue;
      if (stopping.assertPositiveDefinite && !looksPositiveDefinite(rho[c], pq[c]))
        return StopReason::NotPositiveDefinite;
      alpha[c] = rho[c] / pq[c];
      if (!std::isfinite(alpha[c])) return StopReason::NotANumber;
    }

    const Slot& next = state.moveToUnpinnedSlot();
    const PerColumn sums = updateResidual(alpha, now, next);
    for (int c = 0; c < width; ++c) {
      const double before = std::exchange(rho[c], sums[2 * c]);
      if (alpha[c] != 0)
        setResidualNorm(scalars, c, sums[2 * c + 1],
                        std::min(std::abs(rho[c]), std::abs(rho[c] / alpha[c])));
      beta[c] = alpha[c] != 0 && isActive(scalars, c, stopping) ? rho[c] / before : 0;
    }
    updateDirection(alpha, beta, now, next);
    if (alpha[0] != 0) hooks.foundLanczosStep({scalars.iteration + 1, alpha[0], beta[0]});
    return std::nullopt;
  }

  // As in Belos. With one column it tests α alone, and so solves a negative definite A whose
  // preconditioner is negative definite too.
  bool looksPositiveDefinite(double rho, double pq) const {
    return width == 1 ? !(pq == 0 || rho / pq <= 0) : !(pq <= 0 || rho < 0);
  }

  // r −= α q. Returns rᵀz and rᵀr. A pointwise preconditioner needs no z in memory, and another
  // leaves it in q.
  PerColumn updateResidual(const PerColumn& alpha, const Slot& now, const Slot& next) {
    PerColumn sums =
        sweeps.subtractAndMeasure(alpha, preconditioner.factors(), *q_, now[R], next[R]);
    if (!preconditioner.isPointwise()) {
      preconditioner.apply(map, next[R], *q_);
      const PerColumn rz = sweeps.dots(next[R], *q_);
      for (int c = 0; c < width; ++c) sums[2 * c] = rz[c];
    }
    sumOverRanks(comm, sums);
    return sums;
  }

  // x += α p and p = z + β p
  void updateDirection(const PerColumn& alpha, const PerColumn& beta, const Slot& now,
                       const Slot& next) const {
    sweeps.stepAndTurn(alpha, beta, preconditioner.factors(),
                       preconditioner.isPointwise() ? next[R] : *q_, now[X], now[P], next[X],
                       next[P]);
  }

  OwnedColumns q_;
  PerColumn zero_;
};

}  // namespace ESR
