#include "ThyraToTpetra.hpp"

#include <Teuchos_DefaultMpiComm.hpp>
#include <Thyra_AddedLinearOpBase.hpp>
#include <Thyra_MultipliedLinearOpBase.hpp>
#include <Thyra_ProductMultiVectorBase.hpp>
#include <Thyra_ProductVectorSpaceBase.hpp>
#include <Thyra_ScaledAdjointLinearOpBase.hpp>
#include <Thyra_SpmdLocalDataAccess.hpp>
#include <Thyra_TpetraThyraWrappers.hpp>
#include <Tpetra_RowMatrixTransposer.hpp>

#include "ESR_Errors.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/OperatorProduct.hpp"
#include "linalg/PointMatrix.hpp"
#include "linalg/Views.hpp"
#include "solver/MueLu.hpp"

namespace ESR {
namespace {

using Teuchos::RCP;
using Space = Thyra::VectorSpaceBase<Scalar>;
using TpetraSpace = Thyra::TpetraVectorSpace<Scalar, LocalOrdinal, GlobalOrdinal, Map::node_type>;
using Wrapper = Thyra::TpetraLinearOp<Scalar, LocalOrdinal, GlobalOrdinal, Map::node_type>;
using Comm = RCP<const Teuchos::Comm<int>>;

Comm commOf(const Thyra::SpmdVectorSpaceBase<Scalar>& space) {
  if (const auto* ours = dynamic_cast<const TpetraSpace*>(&space))
    return ours->getTpetraMap()->getComm();
  const auto mpi =
      Teuchos::rcp_dynamic_cast<const Teuchos::MpiComm<Thyra::Ordinal>>(space.getComm());
  if (mpi.is_null()) return asTeuchos(borrowComm(MPI_COMM_SELF));
  const auto held =
      std::make_shared<std::pair<MPI_Comm, decltype(mpi)>>(*mpi->getRawMpiComm(), mpi);
  return asTeuchos({held, &held->first});
}

// A block that every rank has whole counts on each, and stays the same on each.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the blocks.
void addBlocks(const Space& space, std::size_t& rows, Comm& widest) {
  if (const auto* product = dynamic_cast<const Thyra::ProductVectorSpaceBase<Scalar>*>(&space)) {
    for (int block = 0; block < product->numBlocks(); ++block)
      addBlocks(*product->getBlock(block), rows, widest);
    return;
  }
  const auto* spmd = dynamic_cast<const Thyra::SpmdVectorSpaceBase<Scalar>*>(&space);
  if (spmd == nullptr) {
    throw InvalidInput("ESR: a Thyra space must be an SPMD space or a product of such, unlike " +
                       space.description());
  }
  rows += spmd->localSubDim();
  const Comm comm = commOf(*spmd);
  if (widest.is_null() || comm->getSize() > widest->getSize()) widest = comm;
}

// Both return the row after the last that they have copied.
// NOLINTNEXTLINE(misc-no-recursion)
int copyFromBlocks(const RCP<const ThyraVectors>& from, const Columns& to, int first) {
  if (const auto* product = dynamic_cast<const Thyra::ProductMultiVectorBase<Scalar>*>(&*from)) {
    for (int block = 0; block < product->productSpace()->numBlocks(); ++block)
      first = copyFromBlocks(product->getMultiVectorBlock(block), to, first);
    return first;
  }
  const auto local = Thyra::getLocalSubMultiVectorView(from);
  for (int c = 0; c < widthOf(to); ++c) {
    for (int row = 0; row < local.subDim(); ++row) to(first + row, c) = local(row, c);
  }
  return first + static_cast<int>(local.subDim());
}

// NOLINTNEXTLINE(misc-no-recursion)
int copyToBlocks(const Columns& from, int first, const RCP<ThyraVectors>& to) {
  if (auto* product = dynamic_cast<Thyra::ProductMultiVectorBase<Scalar>*>(&*to)) {
    for (int block = 0; block < product->productSpace()->numBlocks(); ++block)
      first = copyToBlocks(from, first, product->getNonconstMultiVectorBlock(block));
    return first;
  }
  const auto local = Thyra::getNonconstLocalSubMultiVectorView(to);
  for (int c = 0; c < widthOf(from); ++c) {
    for (int row = 0; row < local.subDim(); ++row) local(row, c) = from(first + row, c);
  }
  return first + static_cast<int>(local.subDim());
}

struct Unwrapped {
  RCP<const ThyraOperator> op;
  Scalar factor = 1;
  bool transposed = false;
};

Unwrapped unwrapAll(const RCP<const ThyraOperator>& op) {
  for (Unwrapped found{op};;) {
    const ThyraOperator* outer = found.op.get();
    const auto* scaled = dynamic_cast<const Thyra::ScaledAdjointLinearOpBase<Scalar>*>(outer);
    const auto* product = dynamic_cast<const Thyra::MultipliedLinearOpBase<Scalar>*>(outer);
    const auto* sum = dynamic_cast<const Thyra::AddedLinearOpBase<Scalar>*>(outer);
    if (scaled != nullptr) {
      found.factor *= scaled->overallScalar();
      found.transposed ^= Thyra::real_trans(scaled->overallTransp()) != Thyra::NOTRANS;
      found.op = scaled->getOrigOp();
    } else if (product != nullptr && product->numOps() == 1) {
      found.op = product->getOp(0);
    } else if (sum != nullptr && sum->numOps() == 1) {
      found.op = sum->getOp(0);
    } else {
      return found;
    }
  }
}

// Null unless `op` has entries that are all that it does.
RCP<const Operator> changedCopy(const RCP<const Operator>& op, const Unwrapped& change) {
  const auto map = op->getDomainMap();
  MPI_Comm comm = rawComm(*map->getComm());
  auto matrix = Teuchos::rcp_dynamic_cast<const CrsMatrix>(op);
  if (!matrix.is_null() && (!matrix->isFillComplete() || hasOwnApply(*matrix, comm))) return {};
  if (!map->isOneToOne() || !map->isSameAs(*op->getRangeMap())) return {};
  if (matrix.is_null()) matrix = pointMatrixOf(*op, comm);
  if (matrix.is_null()) return {};
  if (!matrix->getRowMap()->isSameAs(*map)) matrix = redistribute(matrix, map);
  if (change.transposed) matrix = Tpetra::RowMatrixTransposer<Scalar>(matrix).createTranspose();
  GlobalRows rows;
  rows.append(*matrix);
  for (Scalar& value : rows.values) value *= change.factor;
  const auto copy = assemble(map, rows);
  if (blockSizeOf(*op) > 0) return blockMatrixOf(*copy, blockSizeOf(*op));
  return copy;
}

}  // namespace

RCP<const Map> mapOf(const Space& space) {
  if (const auto* ours = dynamic_cast<const TpetraSpace*>(&space)) return ours->getTpetraMap();
  std::size_t rows = 0;
  Comm comm;
  addBlocks(space, rows, comm);
  return Teuchos::rcp(
      new Map(Teuchos::OrdinalTraits<Tpetra::global_size_t>::invalid(), rows, 0, comm));
}

RCP<MultiVector> copyToTpetra(const ThyraVectors& vectors, const RCP<const Map>& map) {
  const OwnedColumns columns(localRows(*map), static_cast<int>(vectors.domain()->dim()));
  copyFromBlocks(Teuchos::rcpFromRef(vectors), *columns, 0);
  auto copy = Teuchos::rcp(new MultiVector(map, widthOf(*columns), false));
  copyOut(*columns, *copy);
  return copy;
}

void copyToThyra(const MultiVector& from, ThyraVectors& to) {
  const OwnedColumns columns(from.getLocalLength(), static_cast<int>(from.getNumVectors()));
  copyIn(from, *columns);
  copyToBlocks(*columns, 0, Teuchos::rcpFromRef(to));
}

RCP<const Operator> toTpetra(const RCP<const ThyraOperator>& op, const RCP<const Map>& map) {
  if (op.is_null()) return Teuchos::null;
  const Unwrapped inner = unwrapAll(op);
  const auto* wrapper = dynamic_cast<const Wrapper*>(inner.op.get());
  RCP<const Operator> found =
      wrapper != nullptr ? wrapper->getConstTpetraOperator() : mueLuInside(*inner.op);
  if (!found.is_null() && (inner.factor != 1 || inner.transposed))
    found = changedCopy(found, inner);
  if (!found.is_null()) return found;
  return operatorOf(map, [op, map](const MultiVector& x, MultiVector& y) {
    const auto width = static_cast<int>(x.getNumVectors());
    const auto in = Thyra::createMembers(op->domain(), width);
    const auto out = Thyra::createMembers(op->range(), width);
    copyToThyra(x, *in);
    copyToThyra(y, *out);  // Some operators scale what is there by zero.
    op->apply(Thyra::NOTRANS, *in, out.ptr(), 1, 0);
    y.assign(*copyToTpetra(*out, map));
  });
}

}  // namespace ESR
