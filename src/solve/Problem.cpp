#include "Problem.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <tuple>

#include "Capacity.hpp"
#include "ESR_Errors.hpp"
#include "comm/src/Collectives.hpp"
#include "comm/src/Hash.hpp"
#include "io/Galeri.hpp"
#include "io/MatrixMarket.hpp"
#include "store/src/Homes.hpp"
#include "tpetra/src/Matrices.hpp"
#include "tpetra/src/Views.hpp"

namespace ESR {
namespace {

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
      if (local >= 0 && !std::isfinite(values(local, static_cast<int>(column)) += value))
        file.fail("this entry and an earlier one sum to infinity");
    });
    vectors = Teuchos::rcp(new MultiVector(map, file.columns()));
    copyOut(*values, *vectors);
  });
  return vectors;
}

// A times ones, which needs no communication.
Teuchos::RCP<const MultiVector> rowSums(const CrsMatrix& matrix) {
  const auto local = matrix.getLocalMatrixHost();
  const OwnedColumns sums(localRows(*matrix.getRowMap()), 1);
  setZero(*sums);
  for (int row = 0; row < localRows(*matrix.getRowMap()); ++row) {
    for (auto entry = local.graph.row_map(row); entry < local.graph.row_map(row + 1); ++entry) {
      sums(row, 0) += local.values(entry);
    }
  }
  const auto vector = Teuchos::rcp(new MultiVector(matrix.getRowMap(), 1));
  copyOut(*sums, *vector);
  return vector;
}

LinearSystem withRhs(const SolveOptions& options, const Teuchos::RCP<const CrsMatrix>& matrix,
                     MPI_Comm raw) {
  return {matrix, options.rhsFile.empty() ? rowSums(*matrix)
                                          : readVectors(options.rhsFile, matrix->getRowMap(), raw)};
}

}  // namespace

LinearSystem loadSystem(const SolveOptions& options, int rowBlockSize,
                        const Teuchos::RCP<const Teuchos::Comm<int>>& comm, const Job& job) {
  MPI_Comm raw = job.libraryComm();
  const Capacity capacity{job.size(), job.nodes()};
  if (const std::string& path = options.matrixFile; !path.empty()) {
    const auto map = evenMapFor(path, rowBlockSize, comm, raw, capacity);
    return withRhs(options, readMatrix(path, map, raw, !options.allowNonsymmetric), raw);
  }
  failTogether(raw, [&] {
    const std::string excess =
        capacity.whyTooLarge(options.galeri.rows(), options.galeri.entries());
    if (!excess.empty()) throw InvalidInput(options.galeri.name + ": " + excess);
  });
  return withRhs(options, generateMatrix(options.galeri, comm), raw);
}

std::string nameAfter(const LinearSystem& system, MPI_Comm raw) {
  const auto local = system.matrix->getLocalMatrixHost();
  const std::vector<GlobalOrdinal> rows = globalRowsOf(*system.matrix->getRowMap());
  const std::vector<GlobalOrdinal> columns = globalRowsOf(*system.matrix->getColMap());
  const OwnedColumns b(rows.size(), static_cast<int>(system.rhs->getNumVectors()));
  copyIn(*system.rhs, *b);
  // The sign picks the weight, so that nothing cancels and yet signs count.
  const auto weigh = [](std::uint64_t place, double value) {
    return unitNoise(2 * place + (value < 0 ? 1 : 0)) * std::abs(value);
  };
  std::vector<double> sums(2);
  for (int row = 0; row < static_cast<int>(rows.size()); ++row) {
    const std::uint64_t key = scramble(rows[row]);
    for (auto entry = local.graph.row_map(row); entry < local.graph.row_map(row + 1); ++entry) {
      sums[0] += weigh(key + columns[local.graph.entries(entry)], local.values(entry));
    }
    for (int c = 0; c < widthOf(*b); ++c) sums[1] += weigh(key + c, b(row, c));
  }
  sumOverRanks(raw, sums);
  std::ostringstream name;
  name << system.matrix->getGlobalNumRows() << " rows, A " << std::setprecision(7) << sums[0]
       << ", b " << sums[1];
  return name.str();
}

void strengthenDiagonal(LinearProblem& problem) {
  auto& matrix = const_cast<CrsMatrix&>(dynamic_cast<const CrsMatrix&>(*problem.getOperator()));
  Tpetra::Vector<Scalar> diagonal(matrix.getRowMap());
  matrix.getLocalDiagCopy(diagonal);
  diagonal.scale(1e-4);
  matrix.resumeFill();
  GlobalOrdinal row = matrix.getRowMap()->getMinGlobalIndex();
  for (const Scalar increase : diagonal.getData()) {
    matrix.sumIntoGlobalValues(row, 1, &increase, &row);
    ++row;
  }
  matrix.fillComplete();
  problem.getLHS()->putScalar(0);
  problem.setProblem();
}

LinearSystem reloadSystem(const SolveOptions& options, const Teuchos::RCP<const Map>& map,
                          MPI_Comm raw) {
  const std::string& path = options.matrixFile;
  return withRhs(options,
                 path.empty() ? redistribute(generateMatrix(options.galeri, map->getComm()), map)
                              : readMatrix(path, map, raw, false),
                 raw);
}

}  // namespace ESR
