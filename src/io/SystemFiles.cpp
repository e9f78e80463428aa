#include "SystemFiles.hpp"

#include <algorithm>
#include <tuple>

#include "ESR_Errors.hpp"
#include "MatrixMarket.hpp"
#include "comm/src/Collectives.hpp"
#include "store/src/Homes.hpp"
#include "tpetra/src/Matrices.hpp"
#include "tpetra/src/Views.hpp"

namespace ESR {
namespace {

using Entries = std::vector<std::tuple<int, GlobalOrdinal, double>>;

// Sorts them too.
void sumDuplicates(Entries& entries) {
  std::sort(entries.begin(), entries.end());
  std::size_t kept = 0;
  for (const auto& [row, column, value] : entries) {
    auto* last = kept > 0 ? &entries[kept - 1] : nullptr;
    if (last != nullptr && std::get<0>(*last) == row && std::get<1>(*last) == column) {
      std::get<2>(*last) += value;
    } else {
      entries[kept++] = std::make_tuple(row, column, value);
    }
  }
  entries.resize(kept);
}

std::string placeOf(const Map& map, int row, GlobalOrdinal column) {
  return "row " + std::to_string(map.getGlobalElement(row) + 1) + ", column " +
         std::to_string(column + 1);
}

// `differences` sum to this rank's rows of A − Aᵀ. Rounding in the assembly is no asymmetry.
void refuseAsymmetry(const std::string& path, const Map& map, const Entries& entries,
                     Entries differences) {
  std::vector<double> largest(localRows(map));
  for (const auto& [row, column, value] : entries)
    largest[row] = std::max(largest[row], std::abs(value));
  differences.insert(differences.end(), entries.begin(), entries.end());
  sumDuplicates(differences);
  for (const auto& [row, column, difference] : differences) {
    if (std::abs(difference) <= 1e-6 * largest[row]) continue;
    throw InvalidInput(path + ": CG needs a symmetric matrix, but the entry in " +
                       placeOf(map, row, column) +
                       " differs from its mirror image. --allow-nonsymmetric tries anyway");
  }
}

}  // namespace

Teuchos::RCP<const Map> evenMapFor(const std::string& path, int rowBlockSize,
                                   const Teuchos::RCP<const Teuchos::Comm<int>>& comm, MPI_Comm raw,
                                   const Capacity& capacity) {
  long long rows = 0;
  failTogether(raw, [&] {
    const MatrixMarketReader file(path);
    rows = file.rows();
    if (file.columns() != rows) file.fail("the matrix is not square");
    if (file.storedEntries() < rows) {
      file.fail("with fewer entries than rows, the matrix cannot be positive definite");
    }
    const std::string excess =
        capacity.whyTooLarge(static_cast<double>(rows), static_cast<double>(file.storedEntries()));
    if (!excess.empty()) file.fail(excess);
    if (rows % rowBlockSize != 0) file.fail("the rows are no multiple of Row Block Size");
  });
  const Homes shares = Homes::even(rows / rowBlockSize, comm->getSize(), 0);
  const BlockId groups = shares.starts[comm->getRank() + 1] - shares.starts[comm->getRank()];
  return Teuchos::rcp(new Map(rows, groups * rowBlockSize, 0, comm));
}

Teuchos::RCP<const CrsMatrix> readMatrix(const std::string& path,
                                         const Teuchos::RCP<const Map>& map, MPI_Comm raw,
                                         bool checkSymmetry) {
  GlobalRows rows;
  failTogether(raw, [&] {
    Entries entries;
    Entries mirrored;
    MatrixMarketReader file(path);
    const bool compare = checkSymmetry && !file.isSymmetric();
    file.forEachEntry([&](long long row, long long column, double value) {
      const int local = map->getLocalElement(static_cast<GlobalOrdinal>(row));
      if (local >= 0) entries.emplace_back(local, column, value);
      const int across = compare ? map->getLocalElement(static_cast<GlobalOrdinal>(column)) : -1;
      if (across >= 0) mirrored.emplace_back(across, row, -value);
    });
    sumDuplicates(entries);
    for (const auto& [row, column, value] : entries) {
      if (!std::isfinite(value))
        throw InvalidInput(path + ": the entries in " + placeOf(*map, row, column) +
                           " sum to infinity");
    }
    if (compare) refuseAsymmetry(path, *map, entries, std::move(mirrored));
    auto entry = entries.begin();
    for (int row = 0; row < localRows(*map); ++row) {
      for (; entry != entries.end() && std::get<0>(*entry) == row; ++entry) {
        rows.add(std::get<1>(*entry), std::get<2>(*entry));
      }
      rows.endRow();
    }
  });
  return assemble(map, rows);
}

Teuchos::RCP<const MultiVector> readVectors(const std::string& path,
                                            const Teuchos::RCP<const Map>& map, MPI_Comm raw) {
  constexpr int mostColumns = 1024;
  Teuchos::RCP<MultiVector> vectors;
  failTogether(raw, [&] {
    MatrixMarketReader file(path);
    if (file.rows() != static_cast<long long>(map->getGlobalNumElements())) {
      file.fail("the right-hand side has " + std::to_string(file.rows()) +
                " rows, but the matrix has " + std::to_string(map->getGlobalNumElements()));
    }
    if (file.columns() > mostColumns) file.fail("there may be at most 1024 right-hand sides");
    const OwnedColumns values(localRows(*map), static_cast<int>(file.columns()));
    setZero(*values);
    file.forEachEntry([&](long long row, long long column, double value) {
      const int local = map->getLocalElement(static_cast<GlobalOrdinal>(row));
      if (local < 0) return;
      double& sum = values(local, static_cast<int>(column));
      sum += value;
      if (!std::isfinite(sum)) file.fail("this entry and an earlier one sum to infinity");
    });
    vectors = Teuchos::rcp(new MultiVector(map, file.columns()));
    copyOut(*values, *vectors);
  });
  return vectors;
}

}  // namespace ESR
