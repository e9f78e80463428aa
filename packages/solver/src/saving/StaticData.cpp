#include "solver/StaticData.hpp"

#include "comm/Roster.hpp"
#include "linalg/Digest.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"
#include "storage/BlocksView.hpp"

namespace ESR {
namespace {

constexpr const char* matrixEntry = "A";
constexpr const char* rhsEntry = "b";
constexpr const char* preconditionerEntry = "P";
constexpr const char* rowDataEntry = "row data of P";

}  // namespace

std::size_t stageStaticData(Store& store, const System& system, bool storeOutlivesSolve) {
  // Within a solve only a failure leads here again, and then the pools take all anew.
  const auto digestOf = [&](const auto& data) {
    return storeOutlivesSolve ? ESR::digestOf(data) : 0;
  };
  Replication replication;
  replication.replicas = system.plan.staticCopies + 1;
  replication.failureDomain = countDomains(system.domains) == system.layout.ranks()
                                  ? FailureDomain::Rank
                                  : FailureDomain::Node;
  replication.submitterKeepsOriginal = replication.blocksIgnoreTheirNumbers = true;
  std::size_t bytes = 0;
  const auto stage = [&](const std::string& entry, std::uint64_t digest, const auto& pack) {
    const auto counted = [&](BlockId first) {
      Blocks blocks = pack(first);
      bytes += BlocksView(blocks).encoding().size;
      return blocks;
    };
    store.stageChanges(entry, system.rows(), digest, counted, replication);
  };
  const auto stageMatrix = [&](const std::string& entry, const CrsMatrix& matrix,
                               std::uint64_t digest) {
    stage(entry, digest, [&](BlockId first) { return packMatrix(matrix, first); });
  };
  const auto stageVectors = [&](const std::string& entry, const Columns& vectors) {
    stage(entry, digestOf(vectors),
          [&](BlockId first) { return packVectors(vectors, system.rows(), first); });
  };

  const bool copyEquations = system.plan.staticData != StaticData::Callback;
  const CrsMatrix* const matrix = system.matrix.get();
  stage(rowIndexEntry, matrix != nullptr ? digestOfRowLengths(*matrix) : digestOf(*system.map),
        [&](BlockId first) { return packRowInfo(*system.map, matrix, first); });
  matrix != nullptr&& copyEquations ? stageMatrix(matrixEntry, *matrix, digestOf(*matrix))
                                    : store.stageRemoval(matrixEntry);
  copyEquations ? stageVectors(rhsEntry, *system.b) : store.stageRemoval(rhsEntry);

  const Preconditioner& preconditioner = system.preconditioner;
  if (preconditioner.kind == PreconditionerKind::Diagonal) {
    stageVectors(preconditionerEntry, **preconditioner.diagonal);
  } else if (preconditioner.kind == PreconditionerKind::Matrix) {
    stageMatrix(preconditionerEntry, *preconditioner.matrix, digestOf(*preconditioner.matrix));
  } else {
    store.stageRemoval(preconditionerEntry);
  }
  preconditioner.rowData ? stageVectors(rowDataEntry, **preconditioner.rowData)
                         : store.stageRemoval(rowDataEntry);
  return bytes;
}

std::optional<GlobalRows> loadRowsOfMatrix(Store& store, const std::vector<BlockRange>& positions,
                                           const std::vector<GlobalOrdinal>& ids) {
  if (!store.blockCount(matrixEntry) || !store.canLoad(matrixEntry, positions)) return std::nullopt;
  GlobalRows rows;
  unpackMatrix(store.load(matrixEntry, positions), ids, rows);
  return rows;
}

Teuchos::RCP<const CrsMatrix> StaticDataLoader::matrix() {
  return matrix(matrixEntry, before_ != nullptr ? before_->matrix.get() : nullptr);
}

Teuchos::RCP<const MultiVector> StaticDataLoader::rhs(int width) {
  const auto rhs = Teuchos::rcp(new MultiVector(map_, width));
  copyOut(*vectors(rhsEntry, before_ != nullptr ? &before_->b : nullptr, width), *rhs);
  return rhs;
}

std::shared_ptr<const OwnedColumns> StaticDataLoader::preconditionerRowData(int width) {
  if (width == 0 || !store_.blockCount(rowDataEntry) || !store_.canLoad(rowDataEntry, adopted_))
    return nullptr;
  const OwnedColumns* own = before_ != nullptr ? before_->preconditioner.rowData.get() : nullptr;
  return std::make_shared<OwnedColumns>(vectors(rowDataEntry, own, width));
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

  unpackMatrix(store_.load(entry, adopted_), ids, rows);
  return assemble(map_, rows, own);
}

OwnedColumns StaticDataLoader::vectors(const std::string& entry, const OwnedColumns* own,
                                       int width) {
  OwnedColumns all(localRows(*map_), width);
  if (own != nullptr) copyRows(**own, *all, ownRows());
  unpackVectors(store_.load(entry, adopted_), *all, ownRows());
  return all;
}

}  // namespace ESR
