#include "linalg/Matrices.hpp"

#include <algorithm>
#include <utility>
#include "linalg/Columns.hpp"
#include "linalg/GlobalIds.hpp"
#include "linalg/HostArrays.hpp"
#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {

void GlobalRows::append(const CrsMatrix& matrix, int firstRow,
                        const std::vector<Scalar>& keepColumn) {
  const auto local = hostArraysOf(matrix);
  const std::vector<GlobalOrdinal> globalColumn = globalRowsOf(*matrix.getColMap());
  const int rows = localRows(*matrix.getRowMap());
  if (firstRow >= rows) return;
  const std::size_t most = columns.size() + local.nnz() - local.graph.row_map(firstRow);
  columns.reserve(most);
  values.reserve(most);
  for (int row = firstRow; row < rows; ++row) {
    for (auto entry = local.graph.row_map(row); entry < local.graph.row_map(row + 1); ++entry) {
      const int column = local.graph.entries(entry);
      if (keepColumn.empty() || keepColumn[column] != Scalar{}) {
        add(globalColumn[column], local.values(entry));
      }
    }
    endRow();
  }
}

std::vector<std::size_t> GlobalRows::lengths() const {
  std::vector<std::size_t> all(starts.size() - 1);
  for (std::size_t row = 0; row < all.size(); ++row) all[row] = starts[row + 1] - starts[row];
  return all;
}

Teuchos::RCP<CrsMatrix> matrixOf(const GlobalRows& rows, const Teuchos::RCP<const Map>& map,
                                 const Teuchos::RCP<const Map>& domain,
                                 const Teuchos::RCP<const Map>& range) {
  const std::vector<std::size_t> lengths = rows.lengths();
  auto matrix = Teuchos::rcp(new CrsMatrix(map, Teuchos::ArrayView<const std::size_t>(lengths)));
  for (int row = 0; row < localRows(*map); ++row) {
    matrix->insertGlobalValues(map->getGlobalElement(row), static_cast<int>(lengths[row]),
                               rows.values.data() + rows.starts[row],
                               rows.columns.data() + rows.starts[row]);
  }
  matrix->fillComplete(domain, range);
  return matrix;
}

Teuchos::RCP<CrsGraph> graphOf(const GlobalRows& rows, const Teuchos::RCP<const Map>& map,
                               const Teuchos::RCP<const Map>& domain,
                               const Teuchos::RCP<const Map>& range) {
  const std::vector<std::size_t> lengths = rows.lengths();
  auto graph = Teuchos::rcp(new CrsGraph(map, Teuchos::ArrayView<const std::size_t>(lengths)));
  for (int row = 0; row < localRows(*map); ++row) {
    graph->insertGlobalIndices(map->getGlobalElement(row), static_cast<int>(lengths[row]),
                               rows.columns.data() + rows.starts[row]);
  }
  graph->fillComplete(domain, range);
  return graph;
}

Teuchos::RCP<const Map> makeMap(const std::vector<GlobalOrdinal>& rows, GlobalOrdinal indexBase,
                                const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  return Teuchos::rcp(new Map(Teuchos::OrdinalTraits<Tpetra::global_size_t>::invalid(),
                              Teuchos::ArrayView<const GlobalOrdinal>(rows), indexBase, comm));
}

Teuchos::RCP<const CrsMatrix> smallIdentity() {
  constexpr int size = 60;
  GlobalRows rows;
  std::vector<GlobalOrdinal> ids;
  for (int row = 0; row < size; ++row) {
    ids.push_back(row);
    rows.add(row, 1);
    rows.endRow();
  }
  return assemble(makeMap(ids, 0, asTeuchos(borrowComm(MPI_COMM_SELF))), rows);
}

std::vector<GlobalOrdinal> globalRowsOf(const Map& map) {
  const GlobalIds ids(map);
  std::vector<GlobalOrdinal> rows(ids.size());
  forEachRowOf(ids.size(), [&](int row) { rows[row] = ids[row]; });
  return rows;
}

bool sameOnThisRank(const Map& a, const Map& b) {
  return &a == &b || (localRows(a) == localRows(b) && GlobalIds(a).beginWith(GlobalIds(b)));
}

bool hasOneMap(const CrsMatrix& matrix) {
  return sameOnThisRank(*matrix.getRowMap(), *matrix.getDomainMap()) &&
         sameOnThisRank(*matrix.getRowMap(), *matrix.getRangeMap());
}

Teuchos::RCP<const CrsMatrix> viewOn(const Teuchos::RCP<const Teuchos::Comm<int>>& comm,
                                     const CrsMatrix& matrix) {
  const auto rows = matrix.getRowMap()->replaceCommWithSubset(comm);
  const auto columns = matrix.getColMap()->replaceCommWithSubset(comm);
  auto local = matrix.getLocalMatrixDevice();
  // While a matrix's arrays on a device are held, Tpetra lets nobody have those on the host.
  if (hasDeviceMemory) {
    local.values = copyOf(local.values);
    local.graph.entries = copyOf(local.graph.entries);
    local.graph.row_map = copyOf(local.graph.row_map);
  }
  return Teuchos::rcp(new CrsMatrix(local, rows, columns, rows, rows));
}

Teuchos::RCP<MultiVector> viewOn(const Teuchos::RCP<const Teuchos::Comm<int>>& comm,
                                 const MultiVector& vectors) {
  const auto view = Teuchos::rcp(new MultiVector(vectors, Teuchos::View));
  view->replaceMap(vectors.getMap()->replaceCommWithSubset(comm));
  return view;
}

std::vector<int> ownersIn(const Map& map, const GlobalOrdinal* rows, std::size_t count) {
  const auto inRange = [&](GlobalOrdinal row) {
    return row >= map.getMinAllGlobalIndex() && row <= map.getMaxAllGlobalIndex();
  };
  std::vector<GlobalOrdinal> asked;
  std::copy_if(rows, rows + count, std::back_inserter(asked), inRange);
  // Tpetra answers only once for a row that is named several times.
  std::sort(asked.begin(), asked.end());
  asked.erase(std::unique(asked.begin(), asked.end()), asked.end());
  std::vector<int> answers(asked.size());
  map.getRemoteIndexList(Teuchos::ArrayView<const GlobalOrdinal>(asked),
                         Teuchos::ArrayView<int>(answers));
  std::vector<int> owners(count);
  std::transform(rows, rows + count, owners.begin(), [&](GlobalOrdinal row) {
    return inRange(row) ? answers[std::lower_bound(asked.begin(), asked.end(), row) - asked.begin()]
                        : -1;
  });
  return owners;
}

Teuchos::RCP<const CrsMatrix> redistribute(const Teuchos::RCP<const CrsMatrix>& matrix,
                                           const Teuchos::RCP<const Map>& map) {
  auto moved = Teuchos::rcp(new CrsMatrix(map, 0));
  moved->doExport(*matrix, Tpetra::Export<>(matrix->getRowMap(), map), Tpetra::ADD);
  moved->fillComplete(map, map);
  return moved;
}

Teuchos::RCP<MultiVector> redistribute(const MultiVector& vectors,
                                       const Teuchos::RCP<const Map>& map) {
  auto moved = Teuchos::rcp(new MultiVector(map, vectors.getNumVectors()));
  moved->doImport(vectors, Tpetra::Import<>(vectors.getMap(), map), Tpetra::INSERT);
  return moved;
}

}  // namespace ESR::ESR_INSTANCE
