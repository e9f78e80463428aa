#include "LocalSolve.hpp"

#include "Iteration.hpp"
#include "Warning.hpp"
#include "comm/src/Collectives.hpp"
#include "comm/src/Evidence.hpp"
#include "tpetra/src/Matrices.hpp"

namespace ESR {
namespace {

class Heartbeat final : public IterationHooks {
  void iterated(const Scalars& /*scalars*/, const PerColumn& /*alpha*/) override {
    Evidence::heartbeat();
  }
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
    op = buildIfpack2(spec, block, comm);
  } catch (const InvalidInput& error) {
    warnOnce(rankIn(comm) == 0,
             std::string("the Recovery Solver is replaced by Jacobi. ") + error.what());
    op = buildIfpack2(PreconditionerSpec::jacobi(), block, comm);
  }
  return Preconditioner::of(op, block->getRowMap(), comm);
}

}  // namespace

bool LocalSolve::solve(MatrixProduct& m, const Columns& w, const Columns& v,
                       const PerColumn& absolute, double relative) const {
  MPI_Comm comm = m.map().comm();
  const int width = widthOf(v);
  const int lostRows = m.rows() - firstLostRow;
  for (int c = 0; c < width; ++c) std::fill_n(columnOf(v, c) + firstLostRow, lostRows, 0.0);
  if (!onAnyRank(comm, lostRows > 0)) return true;
  const OwnedColumns known(m.rows(), width);
  m.apply(v, *known);

  const auto block = lostBlockOf(m, firstLostRow);
  MatrixProduct product(block, borrowComm(comm));
  if (privateMatrixCopy) product.allowPrivateCopy();
  const Preconditioner blockPreconditioner = preconditionerFor(block, preconditioner, comm);
  Iteration iteration(product, blockPreconditioner, block->getRowMap(), comm, width);
  State state(State::inRam(product, width));
  const Slot& slot = state.vectors();
  setZero(slot.x);
  for (int c = 0; c < width; ++c) {
    for (int row = 0; row < lostRows; ++row) {
      slot.r(row, c) = w(firstLostRow + row, c) - known(firstLostRow + row, c);
    }
  }
  iteration.restart(state);
  for (int c = 0; c < width; ++c) {
    state.scalars.scale.push_back(std::max({absolute[c], relative * state.scalars.residualNorm[c],
                                            std::numeric_limits<double>::min()}));
  }

  Heartbeat heartbeat;
  const StopReason reason = iteration.run(state, {1, maximumIterations, true}, heartbeat);
  if (reason == StopReason::NotANumber) return false;
  for (int c = 0; c < width; ++c) {
    std::copy_n(columnOf(slot.x, c), lostRows, columnOf(v, c) + firstLostRow);
  }
  return reason == StopReason::Converged;
}

}  // namespace ESR
