#include "linalg/PointMatrix.hpp"

#include <Tpetra_BlockCrsMatrix.hpp>
#include <set>

#include "comm/Collectives.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/OperatorProduct.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

using BlockMatrix = Tpetra::BlockCrsMatrix<Scalar>;

// As BlockMultiVector::makePointMap() numbers them.
GlobalOrdinal firstPointOf(const Map& mesh, int element, int blockSize) {
  return mesh.getIndexBase() + (mesh.getGlobalElement(element) - mesh.getIndexBase()) * blockSize;
}

GlobalOrdinal blockOf(GlobalOrdinal point, GlobalOrdinal indexBase, int blockSize) {
  return indexBase + (point - indexBase) / blockSize;
}

// A block's values are stored by rows.
GlobalRows rowsOfBlocks(const BlockMatrix& matrix) {
  const int size = matrix.getBlockSize();
  const Map& columnMap = *matrix.getColMap();
  GlobalRows rows;
  for (int row = 0; row < localRows(*matrix.getRowMap()); ++row) {
    BlockMatrix::local_inds_host_view_type columns;
    BlockMatrix::values_host_view_type values;
    matrix.getLocalRowView(row, columns, values);
    for (int i = 0; i < size; ++i) {
      for (std::size_t block = 0; block < columns.size(); ++block) {
        const GlobalOrdinal first = firstPointOf(columnMap, columns(block), size);
        for (int j = 0; j < size; ++j) rows.add(first + j, values((block * size + i) * size + j));
      }
      rows.endRow();
    }
  }
  return rows;
}

GlobalRows rowsOfPoints(const RowMatrix& matrix) {
  const auto columnMap = matrix.getColMap();
  if (columnMap.is_null()) throw std::invalid_argument("no column map");
  RowMatrix::nonconst_local_inds_host_view_type columns("ESR::columns", 0);
  RowMatrix::nonconst_values_host_view_type values("ESR::values", 0);
  GlobalRows rows;
  for (int row = 0, end = localRows(*matrix.getRowMap()); row < end; ++row) {
    std::size_t count = matrix.getNumEntriesInLocalRow(row);
    if (count > columns.size()) {
      Kokkos::realloc(columns, count);
      Kokkos::realloc(values, count);
    }
    matrix.getLocalRowCopy(row, columns, values, count);
    for (std::size_t i = 0; i < count; ++i)
      rows.add(columnMap->getGlobalElement(columns(i)), values(i));
    rows.endRow();
  }
  return rows;
}

}  // namespace

int blockSizeOf(const Operator& op) {
  const auto* blocks = dynamic_cast<const BlockMatrix*>(&op);
  return blocks != nullptr ? blocks->getBlockSize() : 0;
}

Teuchos::RCP<const CrsMatrix> pointMatrixOf(const Operator& op, MPI_Comm comm) {
  const auto* matrix = dynamic_cast<const RowMatrix*>(&op);
  const auto* blocks = dynamic_cast<const BlockMatrix*>(&op);
  if (!onAllRanks(comm, matrix != nullptr)) return Teuchos::null;
  const int size = std::max(1, blockSizeOf(op));
  std::vector<GlobalOrdinal> ids;
  std::optional<GlobalRows> rows;
  try {
    const auto mesh = matrix->getRowMap();
    for (int point = 0; point < localRows(*mesh) * size; ++point)
      ids.push_back(firstPointOf(*mesh, point / size, size) + point % size);
    rows = blocks != nullptr ? rowsOfBlocks(*blocks) : rowsOfPoints(*matrix);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): many have little but apply().
  }
  if (!onAllRanks(comm, rows.has_value())) return Teuchos::null;
  const auto map = op.getDomainMap();
  const auto copy =
      onAllRanks(comm, ids == globalRowsOf(*map))
          ? assemble(map, *rows)
          : redistribute(
                matrixOf(*rows, makeMap(ids, map->getIndexBase(), map->getComm()), map, map), map);
  return hasEntries(op, *copy, comm) ? copy : Teuchos::null;
}

Teuchos::RCP<const Map> meshMapOf(const Map& points, int blockSize) {
  std::vector<GlobalOrdinal> ids;
  for (int row = 0; row < localRows(points); row += blockSize)
    ids.push_back(blockOf(points.getGlobalElement(row), points.getIndexBase(), blockSize));
  return makeMap(ids, points.getIndexBase(), points.getComm());
}

Teuchos::RCP<const RowMatrix> blockMatrixOf(const CrsMatrix& matrix, int blockSize) {
  const auto points = matrix.getRowMap();
  const GlobalOrdinal base = points->getIndexBase();
  const auto mesh = meshMapOf(*points, blockSize);
  GlobalRows rows;
  rows.append(matrix);
  GlobalRows pattern;
  for (int row = 0; row < localRows(*points); row += blockSize) {
    std::set<GlobalOrdinal> nodes;
    for (std::size_t entry = rows.starts[row]; entry < rows.starts[row + blockSize]; ++entry)
      nodes.insert(blockOf(rows.columns[entry], base, blockSize));
    pattern.columns.insert(pattern.columns.end(), nodes.begin(), nodes.end());
    pattern.endRow();
  }
  const auto graph = graphOf(pattern, mesh, mesh, mesh);
  const auto blocks = Teuchos::rcp(new BlockMatrix(*graph, *points, *points, blockSize));
  const Map& columnMap = *graph->getColMap();
  for (int row = 0; row < localRows(*mesh); ++row) {
    BlockMatrix::local_inds_host_view_type columns;
    BlockMatrix::nonconst_values_host_view_type values;
    blocks->getLocalRowViewNonConst(row, columns, values);
    for (int i = 0; i < blockSize; ++i) {
      const int point = row * blockSize + i;
      for (std::size_t entry = rows.starts[point]; entry < rows.starts[point + 1]; ++entry) {
        const int column = columnMap.getLocalElement(blockOf(rows.columns[entry], base, blockSize));
        const auto block =
            std::find(columns.data(), columns.data() + columns.size(), column) - columns.data();
        values((block * blockSize + i) * blockSize + (rows.columns[entry] - base) % blockSize) =
            rows.values[entry];
      }
    }
  }
  return blocks;
}

}  // namespace ESR::ESR_INSTANCE
