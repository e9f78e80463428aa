#include "SystemFiles.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <optional>
#include <tuple>

#include "ESR_Errors.hpp"
#include "MatrixMarket.hpp"
#include "comm/Collectives.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"
#include "storage/BlockPartition.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

using Entries = std::vector<std::tuple<int, GlobalOrdinal, Scalar>>;

auto placeIn(const Entries::value_type& entry) {
  return std::pair(std::get<0>(entry), std::get<1>(entry));
}

void refuseOtherNumbers(const MatrixMarketReader& file) {
  if (isComplex || !file.isComplex()) return;
  file.fail(isCompiledFor<std::complex<double>>
                ? "complex values need a --matrix, and files that are no pipes"
                : "complex values need a Trilinos that is built for them, and this one is not");
}

Scalar valueOf(double realPart, const MatrixMarketReader& file) {
  const std::array parts{realPart, file.imaginaryPart()};
  return Parts::at(parts.data(), 0);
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

// The magnitudes on the whole diagonal, in two bytes a row.
class DiagonalScales {
 public:
  explicit DiagonalScales(long long rows) : exponents_(rows, none) {}

  void add(long long row, double value) {
    if (value == 0) return;
    exponents_[row] = std::max(exponents_[row], static_cast<short>(std::ilogb(value)));
    if (smallest_ == 0 || std::abs(value) < smallest_) smallest_ = std::abs(value);
  }
  double smallest() const { return smallest_; }
  // About the geometric mean, which bounds that entry of a definite matrix under any scaling.
  double boundOn(long long row, long long column) const {
    if (exponents_[row] == none || exponents_[column] == none) return HUGE_VAL;
    return std::ldexp(2.0, (exponents_[row] + exponents_[column]) / 2);
  }

 private:
  static constexpr short none = SHRT_MIN;
  std::vector<short> exponents_;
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
    const double scale = std::min(scales[row], diagonal.boundOn(map.getGlobalElement(row), column));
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

Entries readOwnEntries(const std::string& path, MatrixMarketReader& file, const Map& map,
                       bool checkSymmetry) {
  Entries entries;
  Entries fromAbove;
  Entries mirrored;
  const bool compare = checkSymmetry && (file.isComplex() || !file.isSymmetric());
  DiagonalScales diagonal(compare ? file.rows() : 0);
  file.forEachEntry([&](long long row, long long column, double realPart) {
    const Scalar value = valueOf(realPart, file);
    const int local = map.getLocalElement(static_cast<GlobalOrdinal>(row));
    const bool above = file.isSymmetric() && file.isAboveDiagonal();
    if (local >= 0) (above ? fromAbove : entries).emplace_back(local, column, value);
    const int across = compare ? map.getLocalElement(static_cast<GlobalOrdinal>(column)) : -1;
    if (across >= 0) mirrored.emplace_back(across, row, -Kernels::conjugate(value));
    if (compare && row == column) diagonal.add(row, std::abs(value));
  });
  sumDuplicates(entries);
  joinTriangles(path, map, entries, std::move(fromAbove));
  for (const auto& [row, column, value] : entries) {
    if (!isFinite(value))
      throw InvalidInput(path + ": the entries in " + placeOf(map, row, column) +
                         " sum to infinity");
  }
  if (compare) refuseAsymmetry(path, map, entries, std::move(mirrored), diagonal);
  return entries;
}

Teuchos::RCP<const CrsMatrix> readRows(const std::string& path, MatrixMarketReader& file,
                                       const Teuchos::RCP<const Map>& map, MPI_Comm raw,
                                       bool checkSymmetry) {
  GlobalRows rows;
  failTogether(raw, [&] {
    const Entries entries = readOwnEntries(path, file, *map, checkSymmetry);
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
