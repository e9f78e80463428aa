// Builds a matrix straight into its final arrays. A recovery waits for this.
#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>
#include <utility>

#include "comm/Bulk.hpp"
#include "comm/Collectives.hpp"
#include "linalg/Columns.hpp"
#include "linalg/GlobalIds.hpp"
#include "linalg/HostArrays.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

struct OwnedRun {
  GlobalOrdinal first = 0;
  GlobalOrdinal end = 0;
  int owner = 0;
};

// Collective. Tpetra's directory sends every row of a map with gaps somewhere. Mostly each rank has
// a few runs of rows, and in a small job it is far cheaper to tell all ranks those.
std::vector<int> ownersOf(const std::vector<GlobalOrdinal>& remote, const Map& map,
                          const std::vector<GlobalOrdinal>& ownRows) {
  constexpr std::size_t mostRuns = 8;
  constexpr int mostRanks = 32;
  MPI_Comm comm = rawComm(*map.getComm());
  std::array<OwnedRun, mostRuns> own{};
  std::size_t runs = 0;
  for (auto id = ownRows.begin(); id != ownRows.end() && runs <= mostRuns; ++id) {
    if (runs > 0 && own.at(runs - 1).end == *id) {
      ++own.at(runs - 1).end;
    } else if (runs++ < mostRuns) {
      own.at(runs - 1) = {*id, *id + 1, rankIn(comm)};
    }
  }
  std::vector<int> owners(remote.size());
  if (sizeOf(comm) > mostRanks || onAnyRank(comm, runs > mostRuns)) {
    map.getRemoteIndexList(Teuchos::ArrayView<const GlobalOrdinal>(remote),
                           Teuchos::ArrayView<int>(owners));
    return owners;
  }
  std::vector<OwnedRun> all;
  for (const auto& theirs : gatherOnAll(comm, own)) {
    std::copy_if(theirs.begin(), theirs.end(), std::back_inserter(all),
                 [](const OwnedRun& run) { return run.end > run.first; });
  }
  std::sort(all.begin(), all.end(),
            [](const OwnedRun& a, const OwnedRun& b) { return a.first < b.first; });
  std::transform(remote.begin(), remote.end(), owners.begin(), [&](GlobalOrdinal id) {
    const auto run = std::partition_point(all.begin(), all.end(),
                                          [&](const OwnedRun& each) { return each.end <= id; });
    return run != all.end() && run->first <= id ? run->owner : -1;
  });
  return owners;
}

// The map's own rows, and then the others by their owner, as Tpetra orders them.
class ColumnNumbering {
 public:
  explicit ColumnNumbering(const Teuchos::RCP<const Map>& map)
      // Listing the rows brings the map to the host, which threads could not do side by side.
      : map_(map), rows_(GlobalIds(*map).size()) {}

  // Before finish(). For each idAt(i), the column of an own row, or a token for another's.
  template <class IdAt>
  Buffer<int> note(int count, const IdAt& idAt) {
    Buffer<int> noted(count);
    forEachRowOf(count, [&](int i) { noted[i] = map_->getLocalElement(idAt(i)); });
    for (int i = 0; i < count; ++i) {
      if (noted[i] >= 0) continue;
      noted[i] = rows_ + static_cast<int>(mentions_.size());
      mentions_.push_back(idAt(i));
    }
    return noted;
  }

  // Collective.
  Teuchos::RCP<const Tpetra::Import<>> finish() {
    std::vector<GlobalOrdinal> remote = mentions_;
    std::sort(remote.begin(), remote.end());
    remote.erase(std::unique(remote.begin(), remote.end()), remote.end());
    std::vector<GlobalOrdinal> ids = globalRowsOf(*map_);
    const std::vector<int> owners = ownersOf(remote, *map_, ids);
    std::vector<int> order(remote.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return owners[a] < owners[b]; });

    std::vector<int> columnOfRemote(remote.size());
    Teuchos::Array<int> orderedOwners;
    for (const int i : order) {
      columnOfRemote[i] = static_cast<int>(ids.size());
      ids.push_back(remote[i]);
      orderedOwners.push_back(owners[i]);
    }
    for (const GlobalOrdinal id : mentions_)
      columnOfMention_.push_back(
          columnOfRemote[std::lower_bound(remote.begin(), remote.end(), id) - remote.begin()]);
    return Teuchos::rcp(new Tpetra::Import<>(
        map_, makeMap(ids, map_->getIndexBase(), map_->getComm()), orderedOwners));
  }

  int columnOf(int noted) const { return noted < rows_ ? noted : columnOfMention_[noted - rows_]; }

 private:
  Teuchos::RCP<const Map> map_;
  int rows_;
  std::vector<GlobalOrdinal> mentions_;
  std::vector<int> columnOfMention_;
};

using Local = CrsMatrix::local_matrix_device_type;

template <class View>
using OnHost = Kokkos::View<typename View::non_const_data_type, typename View::array_layout,
                            Kokkos::HostSpace>;

// The same memory, unless Tpetra has a device.
template <class View>
auto forTpetra(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Map::device_type::memory_space(), view);
}

// Threads may set different rows side by side.
class CompressedRows {
 public:
  CompressedRows(int rows, std::size_t entries)
      : starts(Kokkos::ViewAllocateWithoutInitializing("starts"), rows + 1),
        columns(Kokkos::ViewAllocateWithoutInitializing("columns"), entries),
        values(Kokkos::ViewAllocateWithoutInitializing("values"), entries) {
    adviseHugePages(columns.data(), entries * sizeof(int));
    adviseHugePages(values.data(), entries * sizeof(Scalar));
    starts(rows) = entries;
  }

  // Sorts the entries, and returns whether it names a column twice.
  template <class ColumnOf>
  bool setRow(int row, std::size_t start, const Scalar* given, std::size_t count,
              ColumnOf columnOf) const {
    starts(row) = start;
    int* const toColumns = columns.data() + start;
    Scalar* const toValues = asScalars(values.data()) + start;
    bool rising = true;
    for (std::size_t i = 0; i < count; ++i) {
      toColumns[i] = columnOf(i);
      toValues[i] = given[i];
      rising = rising && (i == 0 || toColumns[i - 1] < toColumns[i]);
    }
    if (rising) return false;
    thread_local std::vector<std::pair<int, Scalar>> entries;
    entries.clear();
    for (std::size_t i = 0; i < count; ++i) entries.emplace_back(toColumns[i], given[i]);
    std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
      return a.first != b.first ? a.first < b.first : Kernels::comesBefore(a.second, b.second);
    });
    for (std::size_t i = 0; i < count; ++i) std::tie(toColumns[i], toValues[i]) = entries[i];
    return std::adjacent_find(toColumns, toColumns + count) != toColumns + count;
  }

  // Once all rows are set.
  void sumRepeatedEntries() {
    std::size_t stored = 0;
    for (std::size_t row = 0, entry = 0; row + 1 < starts.size(); ++row) {
      starts(row) = stored;
      for (; entry < starts(row + 1); ++entry) {
        if (stored > starts(row) && columns(stored - 1) == columns(entry)) {
          values(stored - 1) += values(entry);
        } else {
          columns(stored) = columns(entry);
          values(stored++) = values(entry);
        }
      }
    }
    starts(starts.size() - 1) = stored;
    Kokkos::resize(columns, stored);
    Kokkos::resize(values, stored);
  }

  OnHost<Local::row_map_type> starts;
  OnHost<Local::index_type> columns;
  OnHost<Local::values_type> values;
};

bool isIdentity(const Buffer<int>& columns) {
  int expected = 0;
  return std::all_of(columns.begin(), columns.end(), [&](int each) { return each == expected++; });
}

Teuchos::RCP<const CrsMatrix> completed(const Teuchos::RCP<const Tpetra::Import<>>& import,
                                        const Local::row_map_type& starts,
                                        const Local::index_type::non_const_type& columns,
                                        const Local::values_type& values) {
  const auto map = import->getSourceMap();
  auto matrix = Teuchos::rcp(new CrsMatrix(map, import->getTargetMap(), starts, columns, values));
  matrix->expertStaticFillComplete(map, map, import);
  return matrix;
}

}  // namespace

Teuchos::RCP<const CrsMatrix> assemble(const Teuchos::RCP<const Map>& map, const GlobalRows& rows,
                                       const CrsMatrix* first) {
  ColumnNumbering numbering(map);
  const GlobalIds firstColumns(first != nullptr ? *first->getColMap() : *map);
  Buffer<int> ofFirst = numbering.note(first != nullptr ? firstColumns.size() : 0,
                                       [&](int column) { return firstColumns[column]; });
  const Buffer<int> ofEntry = numbering.note(static_cast<int>(rows.columns.size()),
                                             [&](int entry) { return rows.columns[entry]; });
  const auto import = numbering.finish();

  for (int& column : ofFirst) column = numbering.columnOf(column);
  // On a device, Tpetra would keep the host from the arrays of a shared graph.
  if (!hasDeviceMemory && first != nullptr && rows.starts.size() == 1 &&
      first->getCrsGraph()->isSorted() && isIdentity(ofFirst)) {
    // The graph cannot change, so it is shared. The values are not, as their owner may refill them.
    const Local shared = first->getLocalMatrixDevice();
    return completed(import, shared.graph.row_map, shared.graph.entries, copyOf(shared.values));
  }

  const auto local = first != nullptr ? hostArraysOf(*first) : CrsMatrix::local_matrix_host_type();
  const int firstRows = first != nullptr ? localRows(*first->getRowMap()) : 0;
  const std::size_t firstEntries = firstRows > 0 ? local.graph.row_map(firstRows) : 0;
  CompressedRows result(localRows(*map), firstEntries + ofEntry.size());
  const auto setRow = [&](int row) {
    if (row < firstRows) {
      const std::size_t start = local.graph.row_map(row);
      const int* columns = local.graph.entries.data() + start;
      return result.setRow(row, start, asScalars(local.values.data()) + start,
                           local.graph.row_map(row + 1) - start,
                           [&](std::size_t i) { return ofFirst[columns[i]]; });
    }
    const std::size_t start = rows.starts[row - firstRows];
    return result.setRow(row, firstEntries + start, rows.values.data() + start,
                         rows.starts[row - firstRows + 1] - start,
                         [&](std::size_t i) { return numbering.columnOf(ofEntry[start + i]); });
  };
  if (!inAllRows(localRows(*map), [&](int row) { return !setRow(row); }))
    result.sumRepeatedEntries();
  return completed(import, forTpetra(result.starts), forTpetra(result.columns),
                   forTpetra(result.values));
}

}  // namespace ESR::ESR_INSTANCE
