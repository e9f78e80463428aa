#include "SystemFiles.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "ESR_Errors.hpp"
#include "OwnEntries.hpp"
#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"
#include "storage/BlockPartition.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

auto placeIn(const Entries::value_type& entry) {
  return std::pair(std::get<0>(entry), std::get<1>(entry));
}

void refuseOtherNumbers(const MatrixMarketReader& file) {
  if (isComplex || !file.isComplex()) return;
  file.fail(isCompiledFor<std::complex<double>>
                ? "complex values need a --matrix, and files that are no pipes"
                : "complex values need a Trilinos that is built for them, and this one is not");
}

// Sorts them too.
void sumDuplicates(Entries& entries) {
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return placeIn(a) != placeIn(b) ? placeIn(a) < placeIn(b)
                                    : Kernels::comesBefore(std::get<2>(a), std::get<2>(b));
  });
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

// Null if there is none. The entries are sorted.
const Scalar* valueAt(const Entries& entries, int row, GlobalOrdinal column) {
  const auto found = std::partition_point(entries.begin(), entries.end(), [&](const auto& entry) {
    return placeIn(entry) < std::pair(row, column);
  });
  const bool there = found != entries.end() && placeIn(*found) == std::pair(row, column);
  return there ? &std::get<2>(*found) : nullptr;
}

// The magnitudes on the diagonal, in this rank's rows and in the columns of its entries.
class DiagonalScales {
 public:
  // Collective.
  DiagonalScales(const Map& map, MPI_Comm raw, const OwnEntries& own)
      : map_(map), exponents_(localRows(map), none) {
    double smallest = HUGE_VAL;
    std::vector<GlobalOrdinal> others;
    for (const Entries* entries : {&own.entries, &own.fromAbove, &own.mirrored}) {
      for (const auto& [row, column, value] : *entries) {
        if (map.getLocalElement(column) < 0) others.push_back(column);
        const double size = std::abs(value);
        if (column != map.getGlobalElement(row) || size == 0) continue;
        exponents_[row] = std::max(exponents_[row], std::ilogb(size));
        smallest = std::min(smallest, size);
      }
    }
    checkMpi(MPI_Allreduce(&smallest, &smallest_, 1, MPI_DOUBLE, MPI_MIN, raw));
    askOwners(std::move(others), raw);
  }

  double smallest() const { return smallest_ < HUGE_VAL ? smallest_ : 0; }
  // About the geometric mean, which bounds that entry of a definite matrix under any scaling.
  double boundOn(int row, GlobalOrdinal column) const {
    const int local = map_.getLocalElement(column);
    const int ofColumn = local >= 0 ? exponents_[local] : ofOthers_.at(column);
    if (exponents_[row] == none || ofColumn == none) return HUGE_VAL;
    return std::ldexp(2.0, (exponents_[row] + ofColumn) / 2);
  }

 private:
  static constexpr int none = INT_MIN;

  void askOwners(std::vector<GlobalOrdinal> rows, MPI_Comm raw) {
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    const std::vector<int> owners = ownersIn(map_, rows.data(), rows.size());
    const std::vector<int> exponents = askRanks<int>(
        raw, rows, [&](std::size_t i) { return owners[i]; },
        [&](GlobalOrdinal row) { return exponents_[map_.getLocalElement(row)]; });
    for (std::size_t i = 0; i < rows.size(); ++i) ofOthers_[rows[i]] = exponents[i];
  }

  const Map& map_;
  std::vector<int> exponents_;
  std::unordered_map<GlobalOrdinal, int> ofOthers_;
  double smallest_ = 0;
};

// `differences` sum to this rank's rows of A − Aᴴ. Rounding in the assembly is no asymmetry, and
// is measured by the terms that may have cancelled in an entry. A penalty on the diagonal is no
// such term, and neither is a coupling to a row of a much larger scale.
void refuseAsymmetry(const std::string& path, const Map& map, const Entries& entries,
                     Entries differences, const DiagonalScales& diagonal) {
  constexpr double rounding = 1e-6;
  std::vector<double> scales(localRows(map), diagonal.smallest());
  for (const auto& [row, column, value] : entries) {
    if (column != map.getGlobalElement(row)) scales[row] = std::max(scales[row], std::abs(value));
  }
  sumDuplicates(differences);
  differences.insert(differences.end(), entries.begin(), entries.end());
  sumDuplicates(differences);
  for (const auto& [row, column, difference] : differences) {
    const double scale = std::min(scales[row], diagonal.boundOn(row, column));
    if (std::abs(difference) <= rounding * scale) continue;
    const Scalar* value = valueAt(entries, row, column);
    if (value != nullptr && std::abs(difference) <= rounding * std::abs(*value)) continue;
    throw InvalidInput(path + ": the method needs a " + (isComplex ? "Hermitian" : "symmetric") +
                       " matrix, but the entry in " + placeOf(map, row, column) + " differs from " +
                       (isComplex ? "the conjugate of " : "") +
                       "its mirror image. Choose --method=gmres; "
                       "--allow-nonsymmetric tries anyway");
  }
}

// Both hold what a symmetric file gives, from either side of the diagonal.
void joinTriangles(const std::string& path, const Map& map, Entries& entries, Entries fromAbove) {
  for (const auto& [row, column, value] : fromAbove) {
    if (valueAt(entries, row, column) == nullptr) continue;
    throw InvalidInput(path + ": the file is called symmetric, but gives the entry in " +
                       placeOf(map, row, column) +
                       " in both triangles. That is ambiguous: leave one out, or call it general");
  }
  if (fromAbove.empty()) return;
  fromAbove.insert(fromAbove.end(), entries.begin(), entries.end());
  entries = std::move(fromAbove);
  sumDuplicates(entries);
}

Teuchos::RCP<const CrsMatrix> readRows(const std::string& path, MatrixMarketReader& file,
                                       const Teuchos::RCP<const Map>& map, MPI_Comm raw,
                                       bool checkSymmetry) {
  const bool compare = onAnyRank(raw, checkSymmetry && (file.isComplex() || !file.isSymmetric()));
  OwnEntries own = readOwnEntries(path, file, *map, raw, compare);
  std::optional<DiagonalScales> diagonal;
  if (compare) diagonal.emplace(*map, raw, own);
  GlobalRows rows;
  failTogether(raw, [&] {
    Entries entries = std::move(own.entries);
    sumDuplicates(entries);
    joinTriangles(path, *map, entries, std::move(own.fromAbove));
    for (const auto& [row, column, value] : entries) {
      if (!isFinite(value))
        throw InvalidInput(path + ": the entries in " + placeOf(*map, row, column) +
                           " sum to infinity");
    }
    if (diagonal) refuseAsymmetry(path, *map, entries, std::move(own.mirrored), *diagonal);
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

}  // namespace

Teuchos::RCP<const CrsMatrix> readMatrix(const std::string& path, int rowBlockSize,
                                         const Teuchos::RCP<const Teuchos::Comm<int>>& comm,
                                         MPI_Comm raw, const Capacity& capacity,
                                         bool checkSymmetry) {
  std::optional<MatrixMarketReader> file;
  failTogether(raw, [&] {
    const long long rows = file.emplace(path).rows();
    refuseOtherNumbers(*file);
    if (file->columns() != rows) file->fail("the matrix is not square");
    if (file->storedEntries() < rows) {
      file->fail("with fewer entries than rows, the matrix cannot be positive definite");
    }
    const std::string excess =
        capacity.whyTooLarge(static_cast<double>(rows), static_cast<double>(file->storedEntries()));
    if (!excess.empty()) file->fail(excess);
    if (rows % rowBlockSize != 0) file->fail("the rows are no multiple of Row Block Size");
  });
  const BlockPartition shares =
      BlockPartition::even(file->rows() / rowBlockSize, comm->getSize(), 0);
  const BlockId groups = shares.starts[comm->getRank() + 1] - shares.starts[comm->getRank()];
  const auto map = Teuchos::rcp(new const Map(file->rows(), groups * rowBlockSize, 0, comm));
  return readRows(path, *file, map, raw, checkSymmetry);
}

Teuchos::RCP<const CrsMatrix> readMatrixAgain(const std::string& path,
                                              const Teuchos::RCP<const Map>& map, MPI_Comm raw) {
  std::optional<MatrixMarketReader> file;
  failTogether(raw, [&] {
    if (file.emplace(path).rows() != static_cast<long long>(map->getGlobalNumElements()))
      file->fail("the matrix has changed since it was first read");
    refuseOtherNumbers(*file);
  });
  return readRows(path, *file, map, raw, false);
}

Teuchos::RCP<const MultiVector> readVectors(const std::string& path,
                                            const Teuchos::RCP<const Map>& map, MPI_Comm raw) {
  constexpr int mostColumns = 1024;
  Teuchos::RCP<MultiVector> vectors;
  failTogether(raw, [&] {
    MatrixMarketReader file(path, Member::RightHandSide);
    refuseOtherNumbers(file);
    if (file.rows() != static_cast<long long>(map->getGlobalNumElements())) {
      file.fail("the right-hand side has " + std::to_string(file.rows()) +
                " rows, but the matrix has " + std::to_string(map->getGlobalNumElements()));
    }
    if (file.columns() > mostColumns) file.fail("there may be at most 1024 right-hand sides");
    const OwnedColumns values(localRows(*map), static_cast<int>(file.columns()));
    setZero(*values);
    std::optional<bool> above;
    file.forEachEntry([&](long long row, long long column, double realPart) {
      if (file.isSymmetric() && row != column) {
        if (above == !file.isAboveDiagonal())
          file.fail("symmetric right-hand sides must be stored as one triangle");
        above = file.isAboveDiagonal();
      }
      const int local = map->getLocalElement(static_cast<GlobalOrdinal>(row));
      if (local < 0) return;
      Scalar& sum = values(local, static_cast<int>(column));
      sum += valueOf(realPart, file);
      if (!isFinite(sum)) file.fail("this entry and an earlier one sum to infinity");
    });
    vectors = Teuchos::rcp(new MultiVector(map, file.columns()));
    copyOut(*values, *vectors);
  });
  return vectors;
}

}  // namespace ESR::ESR_INSTANCE
