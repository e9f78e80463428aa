// Each kernel against its plain twin, a loop in long double, for both kinds of scalar.
#include <gtest/gtest.h>

#include <list>

#include "kernels/Bands.hpp"
#include "kernels/Precision.hpp"

namespace ESR::Test {
namespace {

using namespace Kernels;
using Space = Kokkos::DefaultHostExecutionSpace;

class KokkosEnvironment final : public testing::Environment {
  void SetUp() override { Kokkos::initialize(); }
  void TearDown() override { Kokkos::finalize(); }
};
const auto* const environment = testing::AddGlobalTestEnvironment(new KokkosEnvironment);

template <class Scalar>
class PlainKernels : public testing::Test {
 protected:
  using Columns = ColumnsOf<Scalar>;
  using Twin = std::function<long double(int row, int column)>;
  static constexpr int width = 2;

  struct Matrix {
    std::vector<std::size_t> starts{0};
    std::vector<int> columns;
    std::vector<Scalar> values;
    CompressedRows<Scalar, std::size_t> view() const {
      return {static_cast<int>(starts.size()) - 1, starts.data(), columns.data(), values.data()};
    }
  };

  Scalar draw() { return std::uniform_real_distribution<Scalar>(-1, 1)(random); }

  Columns vectors(int rows) {
    std::vector<Scalar>& values = memory.emplace_back(rows * width);
    std::generate(values.begin(), values.end(), [&] { return draw(); });
    return Columns(values.data(), rows, width);
  }

  // Three bands or none, and an entry in the halo of every 50th row.
  Matrix matrix(int rows, bool banded, bool symmetric) {
    Matrix made;
    const Columns upper = vectors(rows);
    for (int row = 0; row < rows; ++row) {
      for (const int offset : {-40, 0, 40}) {
        const int column = banded ? row + offset : static_cast<int>(random() % rows);
        if (column < 0 || column >= rows) continue;
        made.columns.push_back(column);
        made.values.push_back(symmetric && offset != 0 ? upper(std::min(row, column), 0) : draw());
      }
      if (row % 50 == 0) {
        made.columns.push_back(rows + row % 7);
        made.values.push_back(draw());
      }
      made.starts.push_back(made.columns.size());
    }
    return made;
  }

  // All numbers are below 1, and a row has a few terms.
  static void expectRows(const Columns& result, int rows, const Twin& twin) {
    for (int c = 0; c < width; ++c) {
      for (int row = 0; row < rows; ++row)
        ASSERT_NEAR(result(row, c), twin(row, c), 8 * Precision<Scalar>::epsilon);
    }
  }

  static void expectSums(const Scalar* sums, int stride, int rows, const Twin& term) {
    for (int c = 0; c < width; ++c) {
      long double sum = 0;
      long double size = 0;
      for (int row = 0; row < rows; ++row) {
        sum += term(row, c);
        size += std::abs(term(row, c));
      }
      EXPECT_NEAR(sums[c * stride], sum, 32 * Precision<Scalar>::epsilon * size);
    }
  }

  void expectProduct(const Matrix& a, const Columns& p, const Columns& q, const Scalar* dots) {
    const auto product = [&](int row, int c) {
      long double sum = 0;
      for (std::size_t entry = a.starts[row]; entry < a.starts[row + 1]; ++entry)
        sum += static_cast<long double>(a.values[entry]) * p(a.columns[entry], c);
      return sum;
    };
    expectRows(q, a.view().rows, product);
    expectSums(dots, 1, a.view().rows, [&](int row, int c) { return p(row, c) * product(row, c); });
  }

  std::mt19937 random{5};
  std::list<std::vector<Scalar>> memory;
};

using ScalarTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(PlainKernels, ScalarTypes, );

constexpr std::array sizes{0, 1, 7, 1024, 2500};

TYPED_TEST(PlainKernels, FusedPieces) {
  for (const int rows : sizes) {
    const auto a = this->vectors(rows);
    const auto b = this->vectors(rows);
    const auto sum = this->vectors(rows);
    const auto scaled = this->vectors(rows);
    const TypeParam* diagonal = rows % 2 == 0 ? a.data() : nullptr;
    const Sweeps<TypeParam, Space> sweeps(rows, this->width);
    const auto sums = sweeps.fuse("test", 1, [&](auto piece, TypeParam* out) {
      piece.setToSum(sum, piece.times(0.5, a), piece.times(-0.25, b));
      piece.multiplyByDiagonal(scaled, diagonal, b);
      *out += piece.absoluteDot(a, b);
    });
    const auto product = [&](int i, int c) { return 1.0L * a(i, c) * b(i, c); };
    this->expectRows(sum, rows, [&](int i, int c) { return 0.5L * a(i, c) - 0.25L * b(i, c); });
    this->expectRows(scaled, rows,
                     [&](int i, int c) { return (diagonal ? diagonal[i] : 1.0L) * b(i, c); });
    this->expectSums(sums.data(), 1, rows, [&](int i, int c) { return std::abs(product(i, c)); });
    this->expectSums(sweeps.dots(a, b).data(), 1, rows, product);
  }
}

TYPED_TEST(PlainKernels, TheTwoPassesOfADescent) {
  const std::vector<TypeParam> alpha{0.5, -0.125};
  const std::vector<TypeParam> beta{0.25, 0};
  for (const int rows : sizes) {
    const auto q = this->vectors(rows);
    const auto r = this->vectors(rows);
    const auto x = this->vectors(rows);
    const auto first = this->vectors(rows);
    const auto second = this->vectors(rows);
    const Sweeps<TypeParam, Space> sweeps(rows, this->width);
    for (const TypeParam* diagonal : {x.data(), static_cast<TypeParam*>(nullptr)}) {
      const auto d = [&](int i) { return diagonal != nullptr ? diagonal[i] : 1.0L; };
      const auto next = [&](int i, int c) { return r(i, c) - 1.0L * alpha[c] * q(i, c); };
      const auto sums = sweeps.subtractAndMeasure(alpha, diagonal, q, r, first);
      this->expectRows(first, rows, next);
      this->expectSums(sums.data(), 2, rows,
                       [&](int i, int c) { return d(i) * first(i, c) * first(i, c); });
      this->expectSums(sums.data() + 1, 2, rows,
                       [&](int i, int c) { return 1.0L * first(i, c) * first(i, c); });
      sweeps.stepAndTurn(alpha, beta, diagonal, r, x, q, first, second);
      this->expectRows(first, rows,
                       [&](int i, int c) { return x(i, c) + 1.0L * alpha[c] * q(i, c); });
      this->expectRows(second, rows,
                       [&](int i, int c) { return d(i) * r(i, c) + beta[c] * q(i, c); });
    }
  }
}

TYPED_TEST(PlainKernels, CompressedRows) {
  for (const int rows : sizes) {
    const auto a = this->matrix(rows, false, false);
    const auto p = this->vectors(rows + 7);
    const auto q = this->vectors(rows);
    std::vector<TypeParam> dots(this->width);
    multiply<Space>(a.view(), chunksOf(rows), p, q, dots.data());
    this->expectProduct(a, p, q, dots.data());
  }
}

TYPED_TEST(PlainKernels, BandsAreChosenFromTheData) {
  constexpr int rows = 2500;
  using Copy = Bands<TypeParam, Space>;
  EXPECT_FALSE(Copy::from(this->matrix(rows, false, false).view()));
  EXPECT_FALSE(Copy::from(this->matrix(0, true, true).view()));
  for (const bool symmetric : {false, true}) {
    const auto a = this->matrix(rows, true, symmetric);
    const Copy bands = Copy::from(a.view()).value();
    EXPECT_EQ(bands.symmetric(), symmetric);
    const auto p = this->vectors(rows + 7);
    const auto q = this->vectors(rows);
    std::vector<TypeParam> dots(this->width);
    bands.multiply(p, q, dots.data());
    bands.addRest(p, q, dots.data());
    this->expectProduct(a, p, q, dots.data());
  }
}

}  // namespace
}  // namespace ESR::Test
