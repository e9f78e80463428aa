// Each kernel against its plain twin, a loop in long double, for each kind of scalar.
#include <gmock/gmock.h>

#include <climits>
#include <list>
#include <random>

#include "DrawnMatrices.hpp"
#include "HostScalars.hpp"
#include "kernels/Basis.hpp"
#include "kernels/Descent.hpp"
#include "kernels/Precision.hpp"
#include "kernels/Stripes.hpp"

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
  using Twin = std::function<Exact(int row, int column)>;
  static constexpr int width = 2;

  Scalar draw() { return drawScalar<Scalar>(random); }

  Columns vectors(int rows) {
    std::vector<Scalar>& values = memory.emplace_back(rows * width);
    std::generate(values.begin(), values.end(), [&] { return draw(); });
    return Columns(values.data(), rows, width);
  }

  // All numbers are below 1, and a row has a few terms.
  static void expectRows(const Columns& result, int rows, const Twin& twin) {
    for (int c = 0; c < width; ++c) {
      for (int row = 0; row < rows; ++row)
        ASSERT_LE(std::abs(Exact(result(row, c)) - twin(row, c)), 8 * Precision<Scalar>::epsilon);
    }
  }

  // Of the real parts.
  static void expectSums(const double* sums, int stride, int rows, const Twin& term) {
    for (int c = 0; c < width; ++c) {
      long double sum = 0;
      long double size = 0;
      for (int row = 0; row < rows; ++row) {
        sum += term(row, c).real();
        size += std::abs(term(row, c));
      }
      EXPECT_NEAR(sums[c * stride], sum, 32 * Precision<Scalar>::epsilon * size);
    }
  }

  std::mt19937 random{5};
  std::list<std::vector<Scalar>> memory;
};

TYPED_TEST_SUITE(PlainKernels, HostScalars, );

constexpr std::array sizes{0, 1, 7, 1024, 2500};

TYPED_TEST(PlainKernels, FusedPieces) {
  for (const int rows : sizes) {
    const auto a = this->vectors(rows);
    const auto b = this->vectors(rows);
    const auto sum = this->vectors(rows);
    const auto scaled = this->vectors(rows);
    const TypeParam* diagonal = rows % 2 == 0 ? a.data() : nullptr;
    const Sweeps<TypeParam, Space> sweeps(rows, this->width);
    const auto sums = sweeps.fuse("test", 1, [&](auto piece, double* out) {
      piece.setToSum(sum, piece.times(0.5, a), piece.times(-0.25, b));
      piece.multiplyByDiagonal(scaled, diagonal, b);
      *out += piece.absoluteDot(a, b);
    });
    const auto product = [&](int i, int c) { return std::conj(Exact(a(i, c))) * Exact(b(i, c)); };
    this->expectRows(sum, rows,
                     [&](int i, int c) { return 0.5L * Exact(a(i, c)) - 0.25L * Exact(b(i, c)); });
    this->expectRows(scaled, rows, [&](int i, int c) {
      return (diagonal ? Exact(diagonal[i]) : 1.0L) * Exact(b(i, c));
    });
    this->expectSums(sums.data(), 1, rows, [&](int i, int c) { return std::abs(product(i, c)); });
    this->expectSums(sweeps.dots(a, b).data(), 1, rows, product);
  }
}

TYPED_TEST(PlainKernels, ABasisIsConjugatedInItsProducts) {
  using Wide = WideOf<TypeParam>;
  constexpr int rows = 1100;
  constexpr int count = 6;
  constexpr int length = Parts<Wide>::count * count;
  std::vector<ColumnsOf<TypeParam>> basis(count);
  std::generate(basis.begin(), basis.end(), [&] { return this->vectors(rows); });
  const auto u = this->vectors(rows);
  const auto sums =
      Sweeps<TypeParam, Space>(rows, 1).fuse("test", 2 * length, [&](auto piece, double* out) {
        addDotsWithBasis(piece, basis, count, u, out, out + length);
      });
  for (int k = 0; k < 2 * count; ++k) {
    Exact sum = 0;
    for (int i = 0; i < rows; ++i)
      sum += std::conj(Exact(basis[k % count](i, 0))) * Exact((k < count ? u : basis.back())(i, 0));
    EXPECT_LE(std::abs(Exact(Parts<Wide>::at(sums.data(), k)) - sum), 1e-11) << k;
  }
}

TEST(PlainArithmetic, SizesStayInRange) {
  EXPECT_DOUBLE_EQ(squareOf(0x1p100F), 0x1p200);
  EXPECT_DOUBLE_EQ(squareOf(0x1p-100F), 0x1p-200);
  for (const double size : {0.0, 1e-300, 1e-160, 1.0, 1e300})
    EXPECT_DOUBLE_EQ(absolute(std::complex(3 * size, -4 * size)), 5 * size);
}

TEST(PlainStripes, TheyCoverAnyRowsEvenly) {
  for (const int rows : {0, 1, productChunkLength, 3 * productChunkLength + 1, INT_MAX - 1}) {
    for (const int threads : {1, 2, 3, 64}) {
      const std::vector<Chunk> stripes = stripesOf(rows, threads);
      EXPECT_THAT(stripes.size(), testing::AllOf(testing::Ge(1U), testing::Le(threads)));
      int next = 0;
      for (const Chunk stripe : stripes) {
        EXPECT_EQ(stripe.first, std::exchange(next, stripe.end));
        EXPECT_EQ(stripe.first % productChunkLength, 0);
        EXPECT_EQ(stripe.end > stripe.first, rows > 0);
        EXPECT_LE(stripe.end - stripe.first - productChunkLength, rows / threads);
      }
      EXPECT_EQ(next, rows);
    }
  }
}

TEST(PlainStripes, ResultsAreCombinedInTheOrderOfTheRows) {
  const auto join = [](Chunk before, Chunk next) {
    EXPECT_EQ(before.end, next.first);
    return Chunk{before.first, next.end};
  };
  for (const int rows : {0, 1, 64 * productChunkLength + 1}) {
    const Chunk all = reduceStripes<Space>("test", rows, [](Chunk stripe) { return stripe; }, join);
    EXPECT_EQ(std::pair(all.first, all.end), std::pair(0, rows));
  }
}

TEST(PlainStripes, AThreadsExceptionReachesTheCaller) {
  const auto body = [](std::size_t i) {
    if (i == 2) throw std::range_error("");
  };
  EXPECT_THROW(onThreads<Space>("test", 3, body), std::range_error);
}

TYPED_TEST(PlainKernels, ADescentIsForeseenToTheBit) {
  for (const int rows : sizes) {
    const auto given = std::array{this->vectors(rows), this->vectors(rows), this->vectors(rows),
                                  this->vectors(rows)};
    const std::array next{this->vectors(rows), this->vectors(rows), this->vectors(rows)};
    for (const TypeParam* diagonal : {given[0].data(), static_cast<TypeParam*>(nullptr)}) {
      const auto descent = [&](int c) {
        return Descent<TypeParam>{0.3F,
                                  -0.7F,
                                  diagonal,
                                  columnOf(given[0], c),
                                  columnOf(given[1], c),
                                  columnOf(given[2], c),
                                  columnOf(given[3], c),
                                  columnOf(next[0], c),
                                  columnOf(next[1], c),
                                  columnOf(next[2], c)};
      };
      const auto sums =
          Sweeps<TypeParam, Space>(rows, this->width).fuse("test", 2, [&](auto piece, double* out) {
            descent(piece.column).step(piece, out);
          });
      const auto d = [&](int i) { return diagonal != nullptr ? Exact(diagonal[i]) : 1.0L; };
      const auto square = [&](int i, int c) { return std::norm(Exact(next[1](i, c))); };
      this->expectRows(next[0], rows, [&](int i, int c) {
        return Exact(given[0](i, c)) + 1.0L * 0.3F * Exact(given[2](i, c));
      });
      this->expectRows(next[1], rows, [&](int i, int c) {
        return Exact(given[1](i, c)) - 1.0L * 0.3F * Exact(given[3](i, c));
      });
      this->expectRows(next[2], rows, [&](int i, int c) {
        return d(i) * Exact(next[1](i, c)) - 1.0L * 0.7F * Exact(given[2](i, c));
      });
      this->expectSums(sums.data(), 2, rows, [&](int i, int c) { return d(i) * square(i, c); });
      this->expectSums(sums.data() + 1, 2, rows, square);
      for (int i = 0; i < rows; ++i) ASSERT_EQ(descent(1).nextDirection(i), next[2](i, 1));
    }
  }
}

}  // namespace
}  // namespace ESR::Test
