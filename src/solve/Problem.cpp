#include "Problem.hpp"

#include <iomanip>
#include <sstream>
#include "Methods.hpp"

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "comm/Hash.hpp"
#include "io/Galeri.hpp"
#include "io/SystemFiles.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// A times ones, which needs no communication.
Teuchos::RCP<const MultiVector> rowSums(const CrsMatrix& matrix) {
  const auto local = matrix.getLocalMatrixHost();
  const OwnedColumns sums(localRows(*matrix.getRowMap()), 1);
  setZero(*sums);
  for (int row = 0; row < localRows(*matrix.getRowMap()); ++row) {
    for (auto entry = local.graph.row_map(row); entry < local.graph.row_map(row + 1); ++entry) {
      sums(row, 0) += asScalars(local.values.data())[entry];
    }
  }
  const auto vector = Teuchos::rcp(new MultiVector(matrix.getRowMap(), 1));
  copyOut(*sums, *vector);
  return vector;
}

Teuchos::RCP<const CrsMatrix> generated(const SolveOptions& options,
                                        const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  if constexpr (isDouble) return generateMatrix(options.galeri, comm);
  throw std::logic_error("only files have other numbers than double");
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
  const bool symmetric = !options.allowNonsymmetric && methodOption(options.method).needsSymmetry();
  if (const std::string& path = options.matrixFile; !path.empty())
    return withRhs(options, readMatrix(path, rowBlockSize, comm, raw, capacity, symmetric), raw);
  failTogether(raw, [&] {
    if (symmetric && !options.galeri.isSymmetric()) {
      throw InvalidInput("the method needs a symmetric matrix, which " + options.galeri.name +
                         " is not. Choose --method=gmres; --allow-nonsymmetric tries anyway");
    }
    const std::string excess =
        capacity.whyTooLarge(options.galeri.rows(), options.galeri.entries());
    if (!excess.empty()) throw InvalidInput(options.galeri.name + ": " + excess);
  });
  return withRhs(options, generated(options, comm), raw);
}

std::string nameAfter(const LinearSystem& system, MPI_Comm raw) {
  const auto local = system.matrix->getLocalMatrixHost();
  const std::vector<GlobalOrdinal> rows = globalRowsOf(*system.matrix->getRowMap());
  const std::vector<GlobalOrdinal> columns = globalRowsOf(*system.matrix->getColMap());
  const OwnedColumns b(rows.size(), static_cast<int>(system.rhs->getNumVectors()));
  copyIn(*system.rhs, *b);
  // The sign picks the weight, so that nothing cancels and yet signs count.
  const auto weighPart = [](std::uint64_t place, double value) {
    return unitNoise(2 * place + (value < 0 ? 1 : 0)) * std::abs(value);
  };
  const auto weigh = [&](std::uint64_t place, Scalar value) {
    return weighPart(place, std::real(value)) +
           (isComplex ? weighPart(~place, std::imag(value)) : 0);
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
                 path.empty() ? redistribute(generated(options, map->getComm()), map)
                              : readMatrixAgain(path, map, raw),
                 raw);
}

}  // namespace ESR::ESR_INSTANCE
