#include "StaticData.hpp"

#include "comm/src/Roster.hpp"
#include "tpetra/src/RowBlocks.hpp"
#include "tpetra/src/Views.hpp"

namespace ESR {
namespace {

constexpr const char* matrixEntry = "A";
constexpr const char* rhsEntry = "b";
constexpr const char* preconditionerEntry = "P";

}  // namespace

void stageStaticData(Store& store, const System& system) {
  Replication replication;
  replication.replicas = system.plan.staticCopies + 1;
  replication.failureDomain = countDomains(system.domains) == system.layout.ranks()
                                  ? FailureDomain::Rank
                                  : FailureDomain::Node;
  replication.submitterKeepsOriginal = true;
  const auto stage = [&](const std::string& entry, Blocks blocks) {
    std::vector<Blocks> all;
    all.push_back(std::move(blocks));
    store.stage(entry, all, replication);
  };

  const BlockId first = system.firstPosition();
  stage(rowIndexEntry, packRowInfo(*system.matrix, first));
  if (system.plan.staticData != StaticData::Callback) {
    stage(matrixEntry, packMatrix(*system.matrix, first));
    stage(rhsEntry, packVectors(*system.b, system.rows(), first));
  }
  const Preconditioner& preconditioner = system.preconditioner;
  if (preconditioner.kind == PreconditionerKind::Diagonal) {
    stage(preconditionerEntry, packVectors(**preconditioner.diagonal, system.rows(), first));
  } else if (preconditioner.kind == PreconditionerKind::Matrix) {
    stage(preconditionerEntry, packMatrix(*preconditioner.matrix, first));
  }
}

LinearSystem StaticDataLoader::equations(int width) {
  const auto rhs = Teuchos::rcp(new MultiVector(map_, width));
  copyOut(*vectors(rhsEntry, before_ != nullptr ? &before_->b : nullptr, width), *rhs);
  return {matrix(matrixEntry, before_ != nullptr ? before_->matrix.get() : nullptr), rhs};
}

std::optional<Preconditioner> StaticDataLoader::preconditioner(PreconditionerKind kind,
                                                               MPI_Comm comm) {
  if (kind == PreconditionerKind::Identity) return Preconditioner();
  if (kind == PreconditionerKind::General || !store_.canLoad(preconditionerEntry, adopted_)) {
    return std::nullopt;
  }
  const Preconditioner own = before_ != nullptr ? before_->preconditioner : Preconditioner();
  if (kind == PreconditionerKind::Diagonal) {
    return Preconditioner::ofDiagonal(vectors(preconditionerEntry, own.diagonal.get(), 1));
  }
  return Preconditioner::of(matrix(preconditionerEntry, own.matrix.get()), map_, comm);
}

Teuchos::RCP<const CrsMatrix> StaticDataLoader::matrix(const std::string& entry,
                                                       const CrsMatrix* own) {
  std::vector<GlobalOrdinal> ids = globalRowsOf(*map_);
  ids.erase(ids.begin(), ids.begin() + ownRows());
  GlobalRows rows;
  if (own != nullptr) rows.append(*own);
  unpackMatrix(store_.load(entry, adopted_), ids, rows);
  return assemble(map_, rows);
}

OwnedColumns StaticDataLoader::vectors(const std::string& entry, const OwnedColumns* own,
                                       int width) {
  OwnedColumns all(localRows(*map_), width);
  if (own != nullptr) copyRows(**own, *all, ownRows());
  unpackVectors(store_.load(entry, adopted_), *all, ownRows());
  return all;
}

}  // namespace ESR
