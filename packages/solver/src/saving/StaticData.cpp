#include "solver/StaticData.hpp"

#include "comm/Roster.hpp"
#include "linalg/Digest.hpp"
#include "linalg/GlobalIds.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// A matrix has two entries, so that new values in an old graph travel alone.
constexpr const char* matrixEntry = "A";
constexpr const char* rhsEntry = "b";
constexpr const char* preconditionerEntry = "P";
constexpr const char* rowDataEntry = "row data of P";

std::string graphEntryOf(const std::string& entry) {
  return "graph of " + entry;
}

class StaticDataStager {
 public:
  StaticDataStager(Store& store, const System& system, bool storeOutlivesSolve)
      : store_(store), system_(system), storeOutlivesSolve_(storeOutlivesSolve) {
    replication_.replicas = system.plan.staticCopies + 1;
    replication_.failureDomain = countDomains(system.domains) == system.layout.ranks()
                                     ? FailureDomain::Rank
                                     : FailureDomain::Node;
    replication_.parityGroupSize = system.plan.parityGroupSize;
    replication_.submitterKeepsOriginal = replication_.blocksIgnoreTheirNumbers = true;
  }

  std::size_t stageAll() {
    const bool copyEquations = system_.plan.staticData != StaticData::Callback;
    const CrsMatrix* const matrix = system_.matrix.get();
    const bool copyMatrix = matrix != nullptr && copyEquations;
    // The index changes only with the graph, whose digest is costly unless it is needed anyway.
    const std::uint64_t ofGraph = copyMatrix ? digest(*matrix->getCrsGraph()) : digestOfRowIndex();
    stage(rowIndexEntry, system_.rows(), ofGraph, [map = system_.map.get(), matrix](BlockId first) {
      return LentBlocks(packRowInfoTightly(*map, matrix, first));
    });
    if (copyMatrix) {
      stageMatrix(matrixEntry, *matrix, ofGraph);
    } else {
      removeMatrix(matrixEntry);
    }
    copyEquations ? stageVectors(rhsEntry, *system_.b) : store_.stageRemoval(rhsEntry);

    const Preconditioner& preconditioner = system_.preconditioner;
    if (preconditioner.kind == PreconditionerKind::Matrix) {
      stageMatrix(preconditionerEntry, *preconditioner.matrix,
                  digest(*preconditioner.matrix->getCrsGraph()));
    } else if (preconditioner.kind == PreconditionerKind::Diagonal) {
      store_.stageRemoval(graphEntryOf(preconditionerEntry));
      stageVectors(preconditionerEntry, **preconditioner.diagonal);
    } else {
      removeMatrix(preconditionerEntry);
    }
    preconditioner.rowData ? stageVectors(rowDataEntry, **preconditioner.rowData)
                           : store_.stageRemoval(rowDataEntry);
    return bytes_;
  }

 private:
  // Within a solve only a failure leads here again, and then the pools take all anew.
  template <class Data>
  std::uint64_t digest(const Data& data) const {
    return storeOutlivesSolve_ ? digestOf(data) : 0;
  }

  std::uint64_t digestOfRowIndex() const {
    if (system_.matrix.is_null() || !storeOutlivesSolve_) return digest(*system_.map);
    return digestOfRowLengths(*system_.matrix->getCrsGraph());
  }

  // The store may keep `lend`, which must then need nothing but the system.
  void stage(const std::string& entry, BlockId count, std::uint64_t ofBlocks,
             const std::function<LentBlocks(BlockId)>& lend) {
    bytes_ += stageLentChanges(store_, entry, count, ofBlocks, lend, replication_);
  }

  void stageMatrix(const std::string& entry, const CrsMatrix& matrix, std::uint64_t ofGraph) {
    const BlockId groups = countRowGroups(system_.rows());
    stage(graphEntryOf(entry), groups, ofGraph,
          [&matrix](BlockId first) { return packGraphInGroups(matrix, first); });
    // The graph says where the groups' values end.
    stage(entry, groups, storeOutlivesSolve_ ? ofGraph + digestOfValues(matrix) : 0,
          [&matrix](BlockId first) { return lendValuesInGroups(matrix, first); });
  }

  void removeMatrix(const std::string& entry) {
    store_.stageRemoval(graphEntryOf(entry));
    store_.stageRemoval(entry);
  }

  void stageVectors(const std::string& entry, const Columns& vectors) {
    stage(entry, system_.rows(), digest(vectors), [vectors, rows = system_.rows()](BlockId first) {
      return lendVectors(vectors, rows, first);
    });
  }

  Store& store_;
  const System& system_;
  bool storeOutlivesSolve_;
  Replication replication_;
  std::size_t bytes_ = 0;
};

bool canLoadMatrix(Store& store, const std::string& entry, const RowsInGroups& rows) {
  return store.blockCount(entry) && store.canLoad(graphEntryOf(entry), rows.groups()) &&
         store.canLoad(entry, rows.groups());
}

GlobalRows loadMatrix(Store& store, const std::string& entry, const RowsInGroups& rows,
                      const std::vector<GlobalOrdinal>& ids) {
  const std::vector<Blocks> graph = store.load(graphEntryOf(entry), rows.groups());
  return rows.unpack(graph, store.load(entry, rows.groups()), ids);
}

}  // namespace

std::size_t stageStaticData(Store& store, const System& system, bool storeOutlivesSolve) {
  return StaticDataStager(store, system, storeOutlivesSolve).stageAll();
}

std::optional<GlobalRows> loadRowsOfGraph(Store& store, const Layout& layout,
                                          const std::vector<BlockRange>& positions,
                                          const std::vector<GlobalOrdinal>& ids) {
  const RowsInGroups rows(layout.starts, positions);
  const std::string entry = graphEntryOf(matrixEntry);
  if (!store.blockCount(entry) || !store.canLoad(entry, rows.groups())) return std::nullopt;
  return rows.unpack(store.load(entry, rows.groups()), {}, ids);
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
  if (kind == PreconditionerKind::General) return std::nullopt;
  if (kind == PreconditionerKind::Diagonal ? !store_.canLoad(preconditionerEntry, adopted_)
                                           : !canLoadMatrix(store_, preconditionerEntry, groups_))
    return std::nullopt;
  const Preconditioner own = before_ != nullptr ? before_->preconditioner : Preconditioner();
  if (kind == PreconditionerKind::Diagonal) {
    return Preconditioner::ofDiagonal(vectors(preconditionerEntry, own.diagonal.get(), 1));
  }
  return Preconditioner::of(matrix(preconditionerEntry, own.matrix.get()), map_, comm);
}

Teuchos::RCP<const CrsMatrix> StaticDataLoader::matrix(const std::string& entry,
                                                       const CrsMatrix* own) {
  const GlobalIds all(*map_);
  std::vector<GlobalOrdinal> ids;
  for (int row = ownRows(); row < all.size(); ++row) ids.push_back(all[row]);
  return assemble(map_, loadMatrix(store_, entry, groups_, ids), own);
}

OwnedColumns StaticDataLoader::vectors(const std::string& entry, const OwnedColumns* own,
                                       int width) {
  OwnedColumns all(localRows(*map_), width);
  if (own != nullptr) copyRows(**own, *all, ownRows());
  unpackVectors(store_.load(entry, adopted_), *all, ownRows());
  return all;
}

}  // namespace ESR::ESR_INSTANCE
