#include "solver/Preconditioner.hpp"

#include <cmath>
#include <optional>

#include "FusedChebyshev.hpp"
#include "Probe.hpp"
#include "comm/Collectives.hpp"
#include "kernels/CompressedRows.hpp"
#include "linalg/GlobalIds.hpp"
#include "linalg/HostArrays.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"
#include "solver/Ifpack2.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// P is diagonal if it scales a pseudo-random vector entry by entry as it scales ones. Asking the
// operator covers damping, l1 variants and whatever else its parameters say.
std::optional<OwnedColumns> findDiagonal(const Operator& op, const Teuchos::RCP<const Map>& map,
                                         MPI_Comm comm) {
  const int rows = localRows(*map);
  OwnedColumns diagonal(rows, 1);
  const OwnedColumns image(rows, 1);
  forEachRowOf(rows, [&](int row) { image(row, 0) = 1; });
  applyOperator(op, map, *image, *diagonal);
  const OwnedColumns probe = probeFor(*map);
  applyOperator(op, map, *probe, *image);

  const bool scales = inAllRows(rows, [&](int row) {
    const Scalar expected = diagonal(row, 0) * probe(row, 0);
    return std::abs(image(row, 0) - expected) <= 4 * Precision::epsilon * std::abs(expected);
  });
  if (!onAllRanks(comm, scales)) return std::nullopt;
  return diagonal;
}

struct SplitOperator final : Operator {
  Teuchos::RCP<const Map> getDomainMap() const override { return left->getDomainMap(); }
  Teuchos::RCP<const Map> getRangeMap() const override { return right->getRangeMap(); }
  void apply(const MultiVector& x, MultiVector& y, Teuchos::ETransp /*mode*/, Scalar alpha,
             Scalar beta) const override {
    MultiVector between(left->getRangeMap(), x.getNumVectors());
    left->apply(x, between);
    right->apply(between, y, Teuchos::NO_TRANS, alpha, beta);
  }

  Teuchos::RCP<const Operator> left;
  Teuchos::RCP<const Operator> right;
};

}  // namespace

Teuchos::RCP<const Operator> splitPreconditioner(const Teuchos::RCP<const Operator>& left,
                                                 const Teuchos::RCP<const Operator>& right) {
  const auto split = Teuchos::rcp(new SplitOperator);
  split->left = left;
  split->right = right;
  return split;
}

PreconditionerSides Preconditioner::sides(bool onTheLeft) const {
  if (const auto* split = dynamic_cast<const SplitOperator*>(op.get())) {
    return {{PreconditionerKind::General, nullptr, Teuchos::null, split->left},
            {PreconditionerKind::General, nullptr, Teuchos::null, split->right}};
  }
  return onTheLeft ? PreconditionerSides{*this, {}} : PreconditionerSides{{}, *this};
}

Preconditioner Preconditioner::of(const Teuchos::RCP<const Operator>& op,
                                  const Teuchos::RCP<const Map>& map, MPI_Comm comm) {
  if (op.is_null()) return {};
  auto matrix = Teuchos::rcp_dynamic_cast<const CrsMatrix>(op);
  if (!matrix.is_null() && hasOwnApply(*matrix, comm)) matrix = Teuchos::null;
  // The probe costs two applications, which is too much to spend on multigrid.
  if (!matrix.is_null() || isPointRelaxation(*op)) {
    if (auto diagonal = findDiagonal(*op, map, comm)) return ofDiagonal(std::move(*diagonal));
  }
  if (matrix.is_null()) return {PreconditionerKind::General, nullptr, Teuchos::null, op};
  if (!onAllRanks(comm, hasOneMap(*matrix) && sameOnThisRank(*matrix->getRowMap(), *map))) {
    matrix = redistribute(matrix, map);
  }
  return {PreconditionerKind::Matrix, nullptr, matrix, matrix};
}

std::optional<Preconditioner> Preconditioner::jacobi(const CrsMatrix& matrix, MPI_Comm comm) {
  const auto local = hostArraysOf(matrix);
  const GlobalIds rows(*matrix.getRowMap());
  const GlobalIds columns(*matrix.getColMap());
  const Kernels::CompressedRows<Scalar, CrsMatrix::local_matrix_host_type::size_type> entries{
      rows.size(), local.graph.row_map.data(), local.graph.entries.data(),
      asScalars(local.values.data())};
  OwnedColumns inverses(rows.size(), 1);
  const bool regular = columns.beginWith(rows) && inAllRows(rows.size(), [&](int row) {
                         inverses(row, 0) = Real{1} / entries.at(row, row);
                         return std::isnormal(std::abs(inverses(row, 0)));
                       });
  if (!onAllRanks(comm, regular)) return std::nullopt;
  return ofDiagonal(std::move(inverses));
}

Preconditioner Preconditioner::ofDiagonal(OwnedColumns diagonal) {
  return {PreconditionerKind::Diagonal, std::make_shared<OwnedColumns>(std::move(diagonal)),
          Teuchos::null, Teuchos::null};
}

int Preconditioner::products() const {
  return fused ? fused->products() : 0;
}

PerColumn Preconditioner::applyWithin(const Teuchos::RCP<const Map>& map, const Columns& in,
                                      const Columns& out, const SweepWork& work) const {
  if (fused) return fused->apply(in, out, work);
  const Sweeps sweeps(localRows(*map), widthOf(in));
  sweeps.fuse("ESR::before", 0, work.before);
  apply(map, in, out);
  return sweeps.fuse("ESR::after", work.sums, work.after);
}

void Preconditioner::apply(const Teuchos::RCP<const Map>& map, const Columns& in,
                           const Columns& out) const {
  if (fused) return static_cast<void>(fused->apply(in, out, {}));
  if (!isPointwise()) return applyOperator(*op, map, in, out);
  Sweeps(localRows(*map), widthOf(in)).fuse("ESR::diagonal", 0, [&](auto rows, double* /*sums*/) {
    rows.multiplyByDiagonal(out, factors(), in);
  });
}

Teuchos::RCP<const Operator> Preconditioner::asOperator(const Teuchos::RCP<const Map>& map) const {
  if (kind != PreconditionerKind::Diagonal) return op;
  const auto entries = Teuchos::rcp(new Tpetra::Vector<Scalar>(map, false));
  copyOut(**diagonal, *entries);
  return diagonalOperator(entries);
}

}  // namespace ESR::ESR_INSTANCE
