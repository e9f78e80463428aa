// What does not change during a solve: the rows of A, b and the preconditioner.
#pragma once

#include <optional>

#include "ESR_Store.hpp"
#include "linalg/RowGroups.hpp"
#include "solver/System.hpp"

namespace ESR::ESR_INSTANCE {

// The store's entry that says which row is at each position, and how long it is.
inline const std::string rowIndexEntry = "row index";

// Collective. The copies count from the store's next commit. Returns the bytes that this rank had
// to give, which leaves out what the store has already. With parity the store reads the
// survivors' rows from `system`, which must outlive every load of them.
std::size_t stageStaticData(Store& store, const System& system, bool storeOutlivesSolve);

// Collective. Nothing if the store lacks some. `ids` are the global rows at those positions.
std::optional<GlobalRows> loadRowsOfGraph(Store& store, const Layout& layout,
                                          const std::vector<BlockRange>& positions,
                                          const std::vector<GlobalOrdinal>& ids);

// Builds the static data on a new map, which has the rows of `before` first and then the adopted.
// All methods are collective.
class StaticDataLoader {
 public:
  // `before` is null on a drafted spare. The positions are those of `layout`.
  StaticDataLoader(Store& store, const System* before, const Layout& layout,
                   std::vector<BlockRange> adopted, Teuchos::RCP<const Map> map)
      : store_(store),
        before_(before),
        adopted_(std::move(adopted)),
        groups_(layout.starts, adopted_),
        map_(std::move(map)) {}

  Teuchos::RCP<const CrsMatrix> matrix();
  Teuchos::RCP<const MultiVector> rhs(int width);
  // Null if it has no columns, or its copies are lost.
  std::shared_ptr<const OwnedColumns> preconditionerRowData(int width);
  // Nothing if a preconditioner of this kind is not kept, or its copies are lost.
  std::optional<Preconditioner> preconditioner(PreconditionerKind kind, MPI_Comm comm);

 private:
  Teuchos::RCP<const CrsMatrix> matrix(const std::string& entry, const CrsMatrix* own);
  OwnedColumns vectors(const std::string& entry, const OwnedColumns* own, int width);
  int ownRows() const { return before_ != nullptr ? before_->rows() : 0; }

  Store& store_;
  const System* before_;
  std::vector<BlockRange> adopted_;
  RowsInGroups groups_;
  Teuchos::RCP<const Map> map_;
};

}  // namespace ESR::ESR_INSTANCE
