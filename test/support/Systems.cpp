#include "Systems.hpp"

#include "comm/Hash.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"

namespace ESR::Test {
namespace {

class KokkosEnvironment final : public testing::Environment {
  void SetUp() override { Kokkos::initialize(); }
  void TearDown() override { Kokkos::finalize(); }
};

// NOLINTNEXTLINE(cert-err58-cpp)
[[maybe_unused]] const auto* const kokkos =
    testing::AddGlobalTestEnvironment(new KokkosEnvironment);

}  // namespace

Comm worldComm() {
  return asTeuchos(borrowComm(MPI_COMM_WORLD));
}

double exactSolution(GlobalOrdinal row, int column) {
  return unitNoise(row * 16 + column) - 0.3;
}

Row Grid::row(GlobalOrdinal row) const {
  const auto point = static_cast<int>((row - firstId) / idStride);
  Row entries{{row, 0.01}};
  for (const int other : {point - side, point - 1, point + 1, point + side}) {
    const bool wraps = std::abs(other - point) == 1 && other / side != point / side;
    if (other < 0 || other >= points() || wraps) continue;
    const double weight =
        0.2 + unitNoise(std::min(point, other) * 65536ULL + std::max(point, other));
    entries[id(other)] = -weight;
    entries[row] += weight;
  }
  return entries;
}

Teuchos::RCP<const Map> Grid::map(const Comm& comm, Distribution distribution) const {
  const int ranks = comm->getSize();
  const int idle = distribution == Distribution::FirstRankEmpty && ranks > 1 ? 1 : 0;
  std::vector<GlobalOrdinal> rows;
  for (int point = 0; point < points(); ++point) {
    const int owner = distribution == Distribution::Scattered
                          ? static_cast<int>(scramble(point) % ranks)
                          : idle + point * (ranks - idle) / points();
    if (owner == comm->getRank()) rows.push_back(id(point));
  }
  if (distribution == Distribution::Scattered) std::reverse(rows.begin(), rows.end());
  return makeMap(rows, firstId, comm);
}

Teuchos::RCP<CrsMatrix> Grid::matrix(const Teuchos::RCP<const Map>& map) const {
  return matrixOf(map, [this](GlobalOrdinal id) { return row(id); });
}

Teuchos::RCP<MultiVector> Grid::rhs(const Teuchos::RCP<const Map>& map, int width) const {
  return vectorsOf(map, width, [this](GlobalOrdinal id, int c) {
    double sum = 0;
    for (const auto& [column, value] : row(id)) sum += value * exactSolution(column, c);
    return sum;
  });
}

Teuchos::RCP<CrsMatrix> matrixOf(const Teuchos::RCP<const Map>& map,
                                 const std::function<Row(GlobalOrdinal)>& row,
                                 const Teuchos::RCP<const Map>& domain) {
  std::vector<Row> rows;
  std::vector<std::size_t> lengths;
  for (const GlobalOrdinal id : globalRowsOf(*map))
    lengths.push_back(rows.emplace_back(row(id)).size());
  auto matrix = Teuchos::rcp(new CrsMatrix(map, Teuchos::ArrayView<const std::size_t>(lengths)));
  for (int local = 0; local < localRows(*map); ++local) {
    std::vector<GlobalOrdinal> columns;
    std::vector<double> values;
    for (const auto& [column, value] : rows[local]) {
      columns.push_back(column);
      values.push_back(value);
    }
    matrix->insertGlobalValues(map->getGlobalElement(local), columns, values);
  }
  matrix->fillComplete(domain.is_null() ? map : domain, domain.is_null() ? map : domain);
  return matrix;
}

Teuchos::RCP<MultiVector> vectorsOf(const Teuchos::RCP<const Map>& map, int width,
                                    const std::function<double(GlobalOrdinal, int)>& entry) {
  auto vectors = Teuchos::rcp(new MultiVector(map, width));
  for (int row = 0; row < localRows(*map); ++row) {
    for (int c = 0; c < width; ++c) {
      vectors->replaceLocalValue(row, c, entry(map->getGlobalElement(row), c));
    }
  }
  return vectors;
}

double largestError(const MultiVector& x,
                    const std::function<double(GlobalOrdinal, int)>& expected) {
  double largest = 0;
  for (int c = 0; c < static_cast<int>(x.getNumVectors()); ++c) {
    const auto column = x.getData(c);
    for (int row = 0; row < localRows(*x.getMap()); ++row) {
      const double error = std::abs(column[row] - expected(x.getMap()->getGlobalElement(row), c));
      if (std::isnan(error)) return error;
      largest = std::max(largest, error);
    }
  }
  return largest;
}

}  // namespace ESR::Test
