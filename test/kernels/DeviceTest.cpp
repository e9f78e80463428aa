// The kernels for devices, on Kokkos' default one. Without a GPU that is the host.
#include <gtest/gtest.h>

#include <array>
#include <functional>

#include "DrawnMatrices.hpp"
#include "kernels/device/Descent.hpp"
#include "kernels/device/Matrix.hpp"

namespace ESR::Test {
namespace {

using Gpu = Kokkos::DefaultExecutionSpace;
using Kernels::Symmetry;
using Kernels::Device::BandChoice;
using Kernels::Device::SumsFrom;
using Kernels::Device::toDevice;
using Kernels::Device::toHost;

template <class Scalar>
struct NoteRow {
  Scalar* seen;

  KOKKOS_FUNCTION void operator()(int row, Scalar q, Scalar* sums) const {
    seen[row] += q;
    ++sums[0];
  }
};

template <class Scalar>
class PlainDevice : public DrawnMatrices<Scalar> {
 protected:
  using Rows = typename DrawnMatrices<Scalar>::Rows;
  using Matrix = Kernels::Device::Matrix<Scalar, std::size_t, Gpu>;
  using Vector = Kernels::Device::Array<Scalar, Gpu>;
  using Sweeps = Kernels::Device::Sweeps<Scalar, Gpu>;
  static constexpr Scalar noNumber = std::numeric_limits<Scalar>::quiet_NaN();

  Rows upload(const Rows& rows) {
    starts_ = toDevice<Gpu>("starts", this->starts);
    columns_ = toDevice<Gpu>("columns", this->columns);
    values_ = toDevice<Gpu>("values", this->values);
    return {rows.rows, starts_.data(), columns_.data(), values_.data()};
  }

  // Until finish() the halo is no number, and spoils whatever reads it.
  void expectProduct(const Matrix& matrix) {
    const int rows = static_cast<int>(this->entries.size());
    const std::vector<Scalar> given = this->drawVector(rows + this->haloRows);
    std::vector<Scalar> early = given;
    std::fill(early.begin() + rows, early.end(), noNumber);
    const Vector p = toDevice<Gpu>("p", given);
    const Vector withoutHalo = toDevice<Gpu>("without halo", early);
    const Vector q = toDevice<Gpu>("q", std::vector<Scalar>(rows, noNumber));
    const Vector seen("seen", rows);
    const Sweeps sweeps(2);
    const NoteRow<Scalar> note{seen.data()};
    matrix.begin(sweeps, withoutHalo.data(), q.data(), SumsFrom<1>{1}, note);
    matrix.finish(sweeps, p.data(), q.data(), SumsFrom<1>{1}, note);
    EXPECT_EQ(sweeps.takeTotals(), (std::vector<Scalar>{0, static_cast<Scalar>(rows)}));
    this->expectProductIs(given.data(), toHost(q).data(), matrix.name());
    EXPECT_TRUE(toHost(seen) == toHost(q));
  }

  static void expectSum(Scalar found, int rows, const std::function<long double(int)>& term) {
    long double sum = 0;
    long double size = 0;
    for (int row = 0; row < rows; ++row) {
      sum += term(row);
      size += std::abs(term(row));
    }
    EXPECT_NEAR(found, sum, (8 + std::sqrt(rows)) * Kernels::Precision<Scalar>::epsilon * size);
  }

 private:
  Kernels::Device::Array<std::size_t, Gpu> starts_;
  Kernels::Device::Array<int, Gpu> columns_;
  Vector values_;
};

using DeviceScalars = testing::Types<float, double>;
TYPED_TEST_SUITE(PlainDevice, DeviceScalars, );

TYPED_TEST(PlainDevice, TheChoiceFollowsTheMatrixAndTakesMostRows) {
  using Matrix = typename TestFixture::Matrix;
  for (const Shape& shape : {Shape{5000, 1, 0, true, "bands, one triangle"},
                             {5000, 1, 0, false, "bands"},
                             {5000, 2, 0, true, "bands, one triangle"},
                             {5000, 1, 2000, true, "slices"},
                             {3001, 1, scattered, true, "slices"},
                             {601, 6, 300, false, "slices"}}) {
    const auto rows = this->upload(this->matrix(shape));
    const Matrix matrix = Matrix::withCopy(rows, Symmetry::Unknown);
    EXPECT_EQ(matrix.name(), shape.format);
    EXPECT_LT(8 * matrix.rowsInPlace(), static_cast<std::size_t>(rows.rows)) << shape.format;
    this->expectProduct(matrix);
  }
}

TYPED_TEST(PlainDevice, AnyMatrixFitsAnyFormat) {
  using Matrix = typename TestFixture::Matrix;
  for (int draw = 0; draw < 24; ++draw) {
    const int nodes = draw < 3 ? draw : static_cast<int>(this->random() % 2500);
    this->matrix({nodes, 1 + draw % 4 * (draw % 2), draw % 3 * 400, draw % 5 < 3, ""});
    const int count = static_cast<int>(this->entries.size());
    // Full rows, as constraints make them, with and without the halo.
    for (int row = 0; draw % 4 == 2 && row < std::min(2, count); ++row) {
      for (int column = 0; column < count + row; ++column)
        this->entries[count - 1 - row][column] = this->draw();
    }
    const auto rows = this->upload(this->compress());
    this->expectProduct(Matrix(rows));
    this->expectProduct(Matrix::withCopy(rows, Symmetry::Unknown));
    for (const BandChoice& choice : {BandChoice{},
                                     {{-40, 3}, false},
                                     {{-1100, -40, -1, 0, 1, 40, 1100}, false},
                                     {{0}, true},
                                     {{0, 1, 40, 1100}, true},
                                     {{0, 1, 2, 40, 1100, 9000}, true}})
      this->expectProduct(Matrix(rows, choice, Symmetry::Unknown));
  }
}

TYPED_TEST(PlainDevice, RowsOfAnyLengthAndOrderAreMultiplied) {
  using Matrix = typename TestFixture::Matrix;
  for (const int reach : {0, 1, 3, 7, 15, 40, 90}) {
    constexpr int rows = 700;
    this->entries.assign(rows, {});
    for (int row = 0; row < rows; ++row) {
      for (int other = row; other <= std::min(rows - 1, row + reach); ++other)
        this->couple(row, other, {rows, 1, 0, true, ""});
    }
    const auto onHost = this->compress();
    for (int row = 0; row < rows; row += 3) {
      const auto first = static_cast<std::ptrdiff_t>(this->starts[row]);
      const auto end = static_cast<std::ptrdiff_t>(this->starts[row + 1]);
      std::reverse(this->columns.begin() + first, this->columns.begin() + end);
      std::reverse(this->values.begin() + first, this->values.begin() + end);
    }
    const auto matrix = this->upload(onHost);
    this->expectProduct(Matrix(matrix));
    this->expectProduct(Matrix::withCopy(matrix, Symmetry::Promised));
    this->expectProduct(Matrix(matrix, BandChoice{}, Symmetry::Unknown));
  }
}

TYPED_TEST(PlainDevice, OneTriangleNeedsMirrorImagesInRisingOrder) {
  constexpr int rows = 900;
  const auto formatFor = [&](Symmetry symmetry, bool diagonalFirst) {
    const auto onHost = this->compress();
    for (int row = 0; diagonalFirst && row < rows; ++row) {
      const std::size_t first = this->starts[row];
      const std::size_t diagonal = first + std::min(row, 2);
      std::swap(this->columns[first], this->columns[diagonal]);
      std::swap(this->values[first], this->values[diagonal]);
    }
    const auto matrix = TestFixture::Matrix::withCopy(this->upload(onHost), symmetry);
    EXPECT_LT(matrix.rowsInPlace(), 20U);
    this->expectProduct(matrix);
    return matrix.name();
  };
  this->entries.assign(rows, {});
  for (int row = 0; row < rows; ++row) {
    this->entries[row][row] = 64;
    if (row > 0) this->couple(row, row - 1, {rows, 1, 0, true, ""});
    if (row > 1) this->entries[row][row - 2] = this->entries[row - 2][row] = 0;
  }
  EXPECT_EQ(formatFor(Symmetry::Unknown, false), "bands, one triangle");
  EXPECT_EQ(formatFor(Symmetry::Unknown, true), "bands");
  // What assembly leaves where terms cancel.
  for (int row = 2; row < rows; ++row)
    this->entries[row][row - 2] = Kernels::Precision<TypeParam>::epsilon / 1024;
  EXPECT_EQ(formatFor(Symmetry::Promised, false), "bands, one triangle");
  EXPECT_EQ(formatFor(Symmetry::Unknown, false), "bands");
}

// The largest size gives each of a GPU's teams several tiles.
TYPED_TEST(PlainDevice, AStepAndItsSumsAreRightAndRepeatToTheBit) {
  using Scalar = TypeParam;
  const typename TestFixture::Sweeps sweeps(5);
  for (const int rows : {0, 1, 255, 257, 400001}) {
    this->entries.assign(rows, {});
    for (int row = 0; row < rows; ++row) this->entries[row][rows - 1 - row] = this->draw();
    const auto matrix =
        TestFixture::Matrix::withCopy(this->upload(this->compress()), Symmetry::Unknown);
    const auto given = this->drawVector(5 * static_cast<std::size_t>(rows));
    const auto run = [&] {
      const auto all = toDevice<Gpu>("vectors", given);
      const auto at = [&](int i) { return all.data() + i * rows; };  // d, x, r, p and q
      const Scalar* diagonal = rows == 255 ? nullptr : at(0);
      sweeps.forEachRow("step", rows, SumsFrom<2>{0},
                        Kernels::Device::Step<Scalar>{{0.25, -0.5, diagonal, at(1), at(2), at(3),
                                                       at(4), at(1), at(2), at(3)}});
      matrix.begin(sweeps, at(3), at(4), SumsFrom<3>{2},
                   Kernels::Device::Curvatures<Scalar>{diagonal, at(2), at(3)});
      return std::array{sweeps.takeTotals(), toHost(all)};
    };
    const auto found = run();
    EXPECT_TRUE(found == run());
    const auto before = [&](int vector, int i) { return 1.0L * given[vector * rows + i]; };
    const auto now = [&](int vector, int i) { return 1.0L * found[1][vector * rows + i]; };
    const auto d = [&](int i) { return rows == 255 ? 1 : before(0, i); };
    const double allowed = 4 * Kernels::Precision<Scalar>::epsilon;
    for (int i = 0; i < rows; ++i) {
      ASSERT_NEAR(now(1, i), before(1, i) + before(3, i) / 4, allowed);
      ASSERT_NEAR(now(2, i), before(2, i) - before(4, i) / 4, allowed);
      ASSERT_NEAR(now(3, i), d(i) * now(2, i) - before(3, i) / 2, allowed);
    }
    const std::vector<Scalar>& sums = found[0];
    this->expectSum(sums[0], rows, [&](int i) { return now(2, i) * d(i) * now(2, i); });
    this->expectSum(sums[1], rows, [&](int i) { return now(2, i) * now(2, i); });
    this->expectSum(sums[2], rows, [&](int i) { return now(3, i) * now(4, i); });
    this->expectSum(sums[3], rows, [&](int i) { return now(2, i) * d(i) * now(4, i); });
    this->expectSum(sums[4], rows, [&](int i) { return now(4, i) * d(i) * now(4, i); });
  }
}

}  // namespace
}  // namespace ESR::Test
