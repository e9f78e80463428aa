#include "linalg/OperatorProduct.hpp"

#include <cmath>

#include "comm/Collectives.hpp"
#include "comm/Hash.hpp"
#include "linalg/GlobalIds.hpp"
#include "linalg/HostArrays.hpp"
#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// Entries between −1 and 1 that depend on the global row and on `seed` alone.
OwnedColumns probeOn(const Map& map, int seed, int width = 1) {
  OwnedColumns probe(localRows(map), width);
  const GlobalIds ids(map);
  forEachRowOf(ids.size(), [&](int row) {
    for (int c = 0; c < width; ++c)
      probe(row, c) = 2 * unitNoise(scramble(ids[row]) + seed + c) - 1;
  });
  return probe;
}

class FunctionOperator final : public Operator {
 public:
  using Function = std::function<void(const MultiVector&, MultiVector&)>;

  FunctionOperator(Teuchos::RCP<const Map> map, Function function)
      : map_(std::move(map)), function_(std::move(function)) {}

  Teuchos::RCP<const Map> getDomainMap() const override { return map_; }
  Teuchos::RCP<const Map> getRangeMap() const override { return map_; }
  void apply(const MultiVector& x, MultiVector& y, Teuchos::ETransp /*mode*/, Scalar alpha,
             Scalar beta) const override {
    MultiVector image(map_, x.getNumVectors());
    function_(x, image);
    y.update(alpha, image, beta);
  }

 private:
  Teuchos::RCP<const Map> map_;
  Function function_;
};

}  // namespace

PerColumn OperatorProduct::sweep(const Columns& p, const Columns& q, const Work& work) {
  return sweepInPasses(work, widthOf(p), [&] { applyOperator(*op_, map_, p, q); });
}

// x may be y.
void OperatorProduct::apply(const Columns& x, const Columns& y) {
  const OwnedColumns input(rows(), widthOf(x));
  copyRows(x, *input, rows());
  applyOperator(*op_, map_, *input, y);
}

// With random signs nothing cancels on average, and a row of n terms sums to 1/√n of their sizes.
void OperatorProduct::applyAbsolute(const Columns& x, const Columns& y, Entries /*entries*/) {
  constexpr double rootOfRowLength = 4;
  const OwnedColumns flipped(rows(), widthOf(x));
  const GlobalIds ids(*map_);
  forEachRowOf(rows(), [&](int row) {
    const Real sign = unitNoise(~ids[row]) < 0.5 ? -1 : 1;
    for (int c = 0; c < widthOf(x); ++c) flipped(row, c) = sign * x(row, c);
  });
  applyOperator(*op_, map_, *flipped, y);
  forEachRowOf(rows(), [&](int row) {
    for (int c = 0; c < widthOf(y); ++c) y(row, c) = rootOfRowLength * std::abs(y(row, c));
  });
}

// Several probes, since a row's terms may happen to cancel in one.
OwnedColumns OperatorProduct::rowSizes() {
  constexpr int probes = 3;
  OwnedColumns sizes(rows(), 1);
  const OwnedColumns image(rows(), 1);
  setZero(*sizes);
  for (int seed = 0; seed < probes; ++seed) {
    applyOperator(*op_, map_, *probeOn(*map_, seed), *image);
    forEachRowOf(rows(), [&](int row) { sizes(row, 0) += std::abs(image(row, 0)); });
  }
  return sizes;
}

OwnedColumns OperatorProduct::diagonalSizes() {
  OwnedColumns sizes(rows(), 1);
  setZero(*sizes);
  return sizes;
}

void applyOperator(const Operator& op, const Teuchos::RCP<const Map>& map, const Columns& x,
                   const Columns& y) {
  // Some operators start from y, or scale it by zero.
  setZero(y);
  writeAsTpetra(map, y, [&](MultiVector& result) { op.apply(asTpetra(map, x), result); });
}

bool actAlike(const Operator& a, const Operator& b, const Teuchos::RCP<const Map>& map, int width,
              MPI_Comm comm) {
  const OwnedColumns probe = probeOn(*map, 0, width);
  const OwnedColumns first(localRows(*map), width);
  const OwnedColumns second(localRows(*map), width);
  applyOperator(a, map, *probe, *first);
  applyOperator(b, map, *probe, *second);
  return onAllRanks(
      comm, std::equal((*first).data(), (*first).data() + (*first).size(), (*second).data()));
}

bool hasEntries(const Operator& op, const CrsMatrix& matrix, MPI_Comm comm) {
  const auto map = matrix.getDomainMap();
  const OwnedColumns probe = probeOn(*map, 0);
  const OwnedColumns theirs(localRows(*map), 1);
  const OwnedColumns ours(localRows(*map), 1);
  applyOperator(op, map, *probe, *theirs);
  applyOperator(matrix, map, *probe, *ours);
  const auto local = hostArraysOf(matrix);
  const bool close = inAllRows(localRows(*map), [&](int row) {
    double size = 0;
    const auto first = local.graph.row_map(row);
    const auto end = local.graph.row_map(row + 1);
    for (auto entry = first; entry < end; ++entry)
      size += absolute(asScalars(local.values.data())[entry]);
    const double rounding = 2 * static_cast<double>(end - first) * Precision::epsilon * size;
    return std::abs(theirs(row, 0) - ours(row, 0)) <= rounding;
  });
  return onAllRanks(comm, close);
}

bool hasOwnApply(const CrsMatrix& matrix, MPI_Comm comm) {
  if (onAllRanks(comm, typeid(matrix) == typeid(CrsMatrix))) return false;
  const auto byEntries =
      operatorOf(matrix.getDomainMap(),
                 [&](const MultiVector& x, MultiVector& y) { matrix.CrsMatrix::apply(x, y); });
  return !actAlike(matrix, *byEntries, matrix.getDomainMap(), 1, comm);
}

Teuchos::RCP<const Operator> operatorOf(const Teuchos::RCP<const Map>& map,
                                        FunctionOperator::Function apply) {
  return Teuchos::rcp(new FunctionOperator(map, std::move(apply)));
}

}  // namespace ESR::ESR_INSTANCE
