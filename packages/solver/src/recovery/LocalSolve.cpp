#include "solver/LocalSolve.hpp"

#include "comm/Collectives.hpp"
#include "comm/Evidence.hpp"
#include "comm/Warning.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Norms.hpp"
#include "linalg/RowScales.hpp"
#include "solver/Iteration.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

class Heartbeat final : public IterationHooks {
  void iterated(const Scalars& /*scalars*/) override { Evidence::heartbeat(); }
};

// M_ff, on the same communicator: the ranks that adopted nothing have no rows of it.
Teuchos::RCP<const CrsMatrix> lostBlockOf(MatrixProduct& m, int firstLostRow) {
  const CrsMatrix& matrix = *m.map().matrix();
  const OwnedColumns isLost(m.rows(), 1);
  for (int row = 0; row < m.rows(); ++row) isLost(row, 0) = row >= firstLostRow ? 1 : 0;
  GlobalRows rows;
  rows.append(matrix, firstLostRow, m.spreadToColumns(*isLost));
  std::vector<GlobalOrdinal> ids = globalRowsOf(*matrix.getRowMap());
  ids.erase(ids.begin(), ids.begin() + firstLostRow);
  return assemble(makeMap(ids, matrix.getIndexBase(), matrix.getComm()), rows);
}

// The parameters were tried at the start, but a factorisation can still break down on this block.
Preconditioner preconditionerFor(const Teuchos::RCP<const CrsMatrix>& block,
                                 const PreconditionerSpec& spec, MPI_Comm comm) {
  Teuchos::RCP<const Operator> op;
  try {
    op = spec.isJacobi() ? jacobiIfDefined(block, comm) : buildIfpack2(spec, block, comm);
  } catch (const InvalidInput& error) {
    warnOnce(rankIn(comm) == 0,
             std::string("the Recovery Solver is replaced by Jacobi. ") + error.what());
    op = jacobiIfDefined(block, comm);
  }
  return Preconditioner::of(op, block->getRowMap(), comm);
}

// Measures the iterates of the local solve row by row, and keeps each column's best in v. On a
// singular block it diverges once it has reached the rounding, so the last need not be the best.
class BestIterate {
 public:
  BestIterate(MatrixProduct& m, const Columns& w, const Columns& v, int firstLostRow)
      : comm_(m.map().comm()),
        scales_(m, comm_),
        w_(w),
        v_(v),
        first_(firstLostRow),
        lostRows_(m.rows() - firstLostRow),
        trial_(m.rows(), widthOf(v)),
        least_(widthOf(v), std::numeric_limits<double>::infinity()) {
    copyRows(v, *trial_, m.rows());
  }

  // Collective. For each column, the worst row's residual over its rounding.
  PerColumn consider(const State& state) {
    // Once the iterates have settled the scale stays, or one that diverges would raise its own.
    if (worst() > settled) {
      for (int c = 0; c < widthOf(v_); ++c) take(state.solution(), c, *trial_);
      scale_ = scales_.ofProduct(*trial_, w_, 0.01);
    }
    PerColumn excess(widthOf(v_));
    for (int c = 0; c < widthOf(v_); ++c) {
      for (int row = 0; row < lostRows_; ++row) {
        const double share =
            shareOf(std::abs(state.residual()(row, c)), std::real((*scale_)(first_ + row, c)));
        const bool finite = isFinite(state.residual()(row, c) + state.solution()(row, c));
        excess[c] = finite ? std::max(excess[c], std::min(share, 1.0) / rounding) : never;
      }
    }
    excess = largestOverRanks(comm_, excess);
    for (int c = 0; c < widthOf(v_); ++c) {
      if (excess[c] > least_[c] || excess[c] == never) continue;
      least_[c] = excess[c];
      take(state.solution(), c, v_);
    }
    return excess;
  }

  bool isFinished(int column, double excess) const {
    return least_[column] <= 1 || excess > settled * std::max(least_[column], settled);
  }
  double worst() const { return *std::max_element(least_.begin(), least_.end()); }

 private:
  static constexpr double rounding = 8 * Precision::epsilon;
  static inline const double settled = 1 / Precision::loose();
  static constexpr double never = std::numeric_limits<double>::infinity();

  void take(const Columns& x, int column, const Columns& into) const {
    std::copy_n(columnOf(x, column), lostRows_, columnOf(into, column) + first_);
  }

  MPI_Comm comm_;
  RowScales scales_;
  Columns w_;
  Columns v_;
  int first_;
  int lostRows_;
  OwnedColumns trial_;
  std::optional<OwnedColumns> scale_;
  PerColumn least_;
};

// The rows are measured whenever the norm has fallen as far as the worst of them had to.
void iterateToRounding(Iteration& iteration, State& state, int maximumIterations,
                       BestIterate& best) {
  constexpr int longestUnmeasured = 32;
  Scalars& scalars = state.scalars;
  scalars.scale.assign(scalars.residualNorm.size(), 1);
  PerColumn due(scalars.width());
  Heartbeat heartbeat;
  for (bool ended = false;;) {
    const PerColumn excess = best.consider(state);
    if (ended) return;
    for (int c = 0; c < scalars.width(); ++c) {
      due[c] = scalars.residualNorm[c] / std::clamp(excess[c], 2.0, 1e6);
      if (best.isFinished(c, excess[c])) scalars.residualNorm[c] = due[c] = 0;
    }
    bool fallen = false;
    for (int done = 0; done < longestUnmeasured && !fallen && !ended; ++done) {
      ended = iteration.goOnFor(1, state, {0, maximumIterations, false}, heartbeat).has_value();
      for (int c = 0; c < scalars.width(); ++c) fallen = fallen || scalars.residualNorm[c] < due[c];
    }
  }
}

}  // namespace

bool LocalSolve::solve(MatrixProduct& m, const Columns& w, const Columns& v) const {
  MPI_Comm comm = m.map().comm();
  const int width = widthOf(v);
  const int lostRows = m.rows() - firstLostRow;
  for (int c = 0; c < width; ++c) std::fill_n(columnOf(v, c) + firstLostRow, lostRows, Scalar{});
  if (!onAnyRank(comm, lostRows > 0)) return true;
  const OwnedColumns known(m.rows(), width);
  m.apply(v, *known);

  const auto block = lostBlockOf(m, firstLostRow);
  MatrixProduct product(block, borrowComm(comm));
  if (privateMatrixCopy) product.allowPrivateCopy(Kernels::Symmetry::Unknown);
  product.expect(maximumIterations);
  const Preconditioner blockPreconditioner = preconditionerFor(block, preconditioner, comm);
  const std::unique_ptr<Iteration> iteration = method.makeIteration(
      {product, blockPreconditioner, block->getRowMap(), comm, width, nullptr});
  State state = State::inRam(method, product, width);
  setZero(state.solution());
  for (int c = 0; c < width; ++c) {
    for (int row = 0; row < lostRows; ++row) {
      state.residual()(row, c) = w(firstLostRow + row, c) - known(firstLostRow + row, c);
    }
  }
  iteration->restart(state);
  BestIterate best(m, w, v, firstLostRow);
  iterateToRounding(*iteration, state, maximumIterations, best);
  constexpr double nearRounding = 1e3;
  return best.worst() <= nearRounding;
}

}  // namespace ESR::ESR_INSTANCE
