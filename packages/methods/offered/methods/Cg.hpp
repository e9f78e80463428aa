// Preconditioned conjugate gradients. The measure is ρ = rᴴz, with z = P r. A complex A is
// Hermitian, so that all the scalars are real.
#pragma once

#include "comm/Collectives.hpp"
#include "kernels/Descent.hpp"
#include "linalg/Norms.hpp"
#include "solver/Iteration.hpp"
#include "solver/LocalSolve.hpp"

namespace ESR::ESR_INSTANCE {

class Cg : public Iteration {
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

  explicit Cg(const Operands& operands) : Iteration(operands), q_(rows, width) {}

  // z_f = p_f − β p_previous,f, and then P_ff r_f = z_f − P_fs r_s: Algorithm 5 of Fridman et al.,
  // "Recovery of Distributed Iterative Solvers for Linear Systems Using Non-Volatile RAM".
  bool reconstruct(const State& state, const LostRows& lost) override {
    if (lost.saved != ProtectedState::Directions) return true;
    if (!lost.samePreconditioner) return false;
    const Slot& now = state.vectors();
    const Columns& z = lost.ofIterationBefore;
    const Scalar* diagonal =
        preconditioner.diagonal ? onHost(**preconditioner.diagonal).data() : nullptr;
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

  // pᴴr = ρ
  bool vectorsMatch(const State& state, double relative) override {
    return allClose(dots(comm, state.vectors()[P], state.residual(), rows), state.scalars.measure,
                    relative);
  }

  // As p − z is β times the direction before, conjugacy needs no earlier vector: pᴴA (p − z) = 0.
  // The product rounds by ε |p|ᴴ|A||p|, and the recurrence loses a modest multiple of that.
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

 protected:
  using Descents = std::vector<Kernels::Descent<Scalar>>;
  using Turn = Kernels::Descent<Scalar>::Turn;
  // Each column's sums, with z = P r and q = A p. Only a pointwise P has the last two.
  enum Sums { Rz, Rr, Pq, Zq, QPq, SumsOfColumn };

  // Moves the state to the slot that the step writes. Returns why there is no step, if so.
  std::optional<StopReason> beginDescents(State& state, const Stopping& stopping,
                                          Descents& descents) const {
    std::vector<Real> alpha(width);
    for (int c = 0; c < width; ++c) {
      if (!isActive(state.scalars, c, stopping)) continue;
      const double rho = state.scalars.measure[c];
      const double pq = sums_[SumsOfColumn * c + Pq];
      if (stopping.assertPositiveDefinite && !looksPositiveDefinite(rho, pq))
        return StopReason::NotPositiveDefinite;
      alpha[c] = rho / pq;
      if (!std::isfinite(alpha[c])) return StopReason::NotANumber;
    }
    const Slot& now = state.vectors();
    const Slot& next = state.moveToUnpinnedSlot();
    for (Piece all{}; all.column < width; ++all.column) {
      descents.push_back({alpha[all.column], 0, preconditioner.factors(), all.read(now[X]),
                          all.read(now[R]), all.read(now[P]), all.read(*q_), all.write(next[X]),
                          all.write(next[R]), all.write(next[P])});
    }
    return std::nullopt;
  }

  // This rank's part of rᴴz and rᴴr.
  PerColumn measureResidual(const Columns& r, const Columns& z) const {
    return sweeps.fuse("ESR::measure", SumsOfColumn,
                       [&](Piece piece, double* sums) { addMeasures(piece, r, z, sums); });
  }

  static void addMeasures(Piece piece, const Columns& r, const Columns& z, double* sums) {
    sums[Rz] += piece.dot(r, z);
    sums[Rr] += piece.dot(r, r);
  }

  // Takes the new ρ and ‖r‖ from the sums, and returns each column's ρ' / ρ.
  PerColumn takeResidual(const Descents& descents, Scalars& scalars) const {
    PerColumn ratios(width);
    for (int c = 0; c < width; ++c) {
      const double rho = sums_[SumsOfColumn * c + Rz];
      const double before = std::exchange(scalars.measure[c], rho);
      if (descents[c].alpha == 0) continue;
      setResidualNorm(scalars, c, sums_[SumsOfColumn * c + Rr],
                      std::min(std::abs(rho), std::abs(rho / descents[c].alpha)));
      ratios[c] = rho / before;
    }
    return ratios;
  }

  void noteCoefficients(const Descents& descents, Scalars& scalars, IterationHooks& hooks) const {
    for (int c = 0; c < width; ++c) scalars.own[Beta][c] = descents[c].beta;
    if (descents[0].alpha != 0)
      hooks.foundLanczosStep({scalars.iteration + 1, descents[0].alpha, descents[0].beta});
  }

  OwnedColumns q_;
  PerColumn sums_;

 private:
  using Work = Product::Work;

  // p = z
  void start(State& state) override {
    const Slot& now = state.vectors();
    preconditioner.apply(map, now[R], *q_);
    copyRows(*q_, now[P], rows);
    PerColumn sums = measureResidual(now[R], *q_);
    sumOverRanks(comm, sums);
    for (int c = 0; c < width; ++c) {
      state.scalars.measure[c] = sums[SumsOfColumn * c + Rz];
      state.scalars.residualNorm[c] = std::sqrt(sums[SumsOfColumn * c + Rr]);
    }
  }

  // A step ends with the next one's product, so that both share a sweep.
  std::optional<StopReason> step(State& state, const Stopping& stopping,
                                 IterationHooks& hooks) override {
    // An older generation that can go before the state moves on saves a slot.
    const bool ridersFirst = !hasLookedAhead || stopIsWanted_ || hooks.savesInThisStep();
    if (ridersFirst) {
      PerColumn none;
      if (hasLookedAhead) {
        product.sendCopies(state.vectors()[P], true);
      } else {
        sums_ = multiplyDirection(state.vectors(), {});
      }
      stopIsWanted_ = false;
      if (!sumWithRiders(hasLookedAhead ? none : sums_, state, hooks))
        return StopReason::StopRequested;
    }
    const auto reduce = [&] {
      if (ridersFirst) return sumWithoutRiders(sums_);
      stopIsWanted_ = !sumWithRiders(sums_, state, hooks);
    };

    Descents descents;
    if (const auto reason = beginDescents(state, stopping, descents)) return reason;
    if (preconditioner.isPointwise()) {
      predictBetas(state.scalars.measure, descents);
      sums_ = descendAndMultiply(descents, state.vectors());
      reduce();
      takeResidual(descents, state.scalars);
      hasLookedAhead = true;
    } else if (!endsWithoutPreconditioning(descents, state.scalars, stopping)) {
      sums_ = descendAndPrecondition(descents, state.residual());
      reduce();
      normsBefore_ = state.scalars.residualNorm;
      const PerColumn ratios = takeResidual(descents, state.scalars);
      for (int c = 0; c < width; ++c) descents[c].beta = ratios[c];
      turn(descents, state, stopping);
    }
    noteCoefficients(descents, state.scalars, hooks);
    return std::nullopt;
  }

  // As in Belos. With one column it tests α alone, and so solves a negative definite A whose
  // preconditioner is negative definite too.
  bool looksPositiveDefinite(double rho, double pq) const {
    return width == 1 ? !(pq == 0 || rho / pq <= 0) : !(pq <= 0 || rho < 0);
  }

  // ρ' = ρ − 2 α zᴴq + α² qᴴP q gives β before r' exists. The sweep then finds ρ' itself, so no
  // error builds up (Chen and Carson, "Predict-and-recompute conjugate gradient variants"). Where
  // that sum cancels or leaves the range, as with penalty rows, ρ' is measured first.
  void predictBetas(const PerColumn& rho, Descents& descents) const {
    constexpr double leastShareLeft = 1e-3;
    PerColumn next(width);
    bool doubtful = false;
    for (int c = 0; c < width; ++c) {
      const double alpha = descents[c].alpha;
      if (alpha == 0) continue;
      const double* sums = &sums_[SumsOfColumn * c];
      const double square = alpha * (alpha * sums[QPq]);
      next[c] = rho[c] - 2 * alpha * sums[Zq] + square;
      doubtful = doubtful || std::abs(sums[QPq]) < Precision::nearUnderflow() ||
                 !(std::abs(next[c]) > leastShareLeft * (std::abs(rho[c]) + std::abs(square)));
    }
    if (doubtful) {
      next = sumsOf(
          1, [&](Piece piece, double* sum) { descents[piece.column].addNextMeasure(piece, sum); });
    }
    for (int c = 0; c < width; ++c)
      descents[c].beta = descents[c].alpha != 0 ? next[c] / rho[c] : 0;
  }

  // x += α p,  r −= α q,  p = P r + β p,  q = A p
  PerColumn descendAndMultiply(const Descents& descents, const Slot& next) {
    Work work;
    work.before = Work::vectorised(
        [&](Piece piece, double* sums) { descents[piece.column].step(piece, sums + Rz); });
    work.foresee =
        Kernels::rowByRow([&](int row, int c) { return descents[c].nextDirection(row); });
    return multiplyDirection(next, work);
  }

  // Nothing needs the last z, which with multigrid is a good share of the solve. So a step that is
  // likely to converge measures r' first, and if it does converge, leaves p and ρ meaningless.
  bool endsWithoutPreconditioning(const Descents& descents, Scalars& scalars,
                                  const Stopping& stopping) const {
    if (!convergenceIsTheEnd || normsBefore_.empty()) return false;
    for (int c = 0; c < width; ++c) {
      if (descents[c].alpha == 0) continue;
      const double fall = scalars.residualNorm[c] / normsBefore_[c];
      if (!(scalars.scaledResidual(c) * fall * fall <= stopping.tolerance)) return false;
    }
    // The descents have no diagonal here, so this is the square of the norm.
    const PerColumn squares = sumsOf(
        1, [&](Piece piece, double* sum) { descents[piece.column].addNextMeasure(piece, sum); });
    Scalars next = scalars;
    for (int c = 0; c < width; ++c) {
      if (descents[c].alpha != 0) next.residualNorm[c] = std::sqrt(squares[c]);
      // After an estimate of x the measure has a say too, and the old one stands in for ρ'.
      if (!std::isfinite(next.residualNorm[c]) || isActive(next, c, stopping)) return false;
    }
    sweeps.fuse("ESR::last", SumsOfColumn,
                [&](Piece piece, double* sums) { descents[piece.column].step(piece, sums + Rz); });
    scalars.residualNorm = next.residualNorm;
    return true;
  }

  // r −= α q, and z takes the place of q.
  PerColumn descendAndPrecondition(const Descents& descents, const Columns& r) {
    Work work;
    work.before = Work::vectorised([&](Piece piece, double* /*sums*/) {
      const auto& descent = descents[piece.column];
      piece.setToSum(r, Piece::Term{1, descent.r}, Piece::Term{-descent.alpha, descent.q});
    });
    work.foresee = Kernels::rowByRow([&](int row, int c) { return descents[c].nextResidual(row); });
    work.sums = SumsOfColumn;
    work.after =
        Work::vectorised([&](Piece piece, double* sums) { addMeasures(piece, r, *q_, sums); });
    return preconditioner.applyWithin(map, r, *q_, work);
  }

  // x += α p,  p = z + β p, and q = A p if the solve goes on.
  void turn(const Descents& descents, State& state, const Stopping& stopping) {
    Work work;
    work.before = Work::vectorised([&](Piece piece, double* /*sums*/) {
      piece.forEachRow(Turn{descents[piece.column], piece.read(*q_)});
    });
    work.foresee = Kernels::rowByRow(
        [&](int row, int c) { return q_(row, c) + descents[c].beta * descents[c].p[row]; });
    hasLookedAhead = !judge(state, stopping);
    if (hasLookedAhead) {
      sums_ = multiplyDirection(state.vectors(), work);
      sumOverRanks(comm, sums_);
    } else {
      sweeps.fuse("ESR::turn", 0, work.before);
    }
  }

  // q = A p, after the work that forms p. Returns this rank's part of the sums.
  PerColumn multiplyDirection(const Slot& vectors, Work work) {
    work.sums = SumsOfColumn;
    work.after = Work::vectorised([&](Piece piece, double* sums) {
      if (preconditioner.isPointwise()) {
        Kernels::addCurvatures(piece, preconditioner.factors(), piece.read(vectors[R]),
                               piece.read(vectors[P]), piece.read(*q_), sums + Pq);
      } else {
        sums[Pq] += piece.dot(vectors[P], *q_);
      }
    });
    return product.sweep(vectors[P], *q_, work);
  }

  bool stopIsWanted_ = false;  // as the last reduction showed, when the state had moved on
  PerColumn normsBefore_;      // of the residual a step ago, with a general P
};

}  // namespace ESR::ESR_INSTANCE
