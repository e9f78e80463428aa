// Each format's sweep against a plain product in long double, on drawn matrices.
#include <gtest/gtest.h>

#include <cstring>

#include "DrawnMatrices.hpp"
#include "HostScalars.hpp"
#include "kernels/ProductSweep.hpp"
#include "kernels/StripedMatrix.hpp"

namespace ESR::Test {
namespace {

using namespace Kernels;

// As in the solver, new elements hold anything.
template <class T>
struct Spoiling : std::allocator<T> {
  template <class U>
  struct rebind {               // NOLINT(readability-identifier-naming)
    using other = Spoiling<U>;  // NOLINT(readability-identifier-naming)
  };
  template <class U>
  void construct(U* place) {
    std::memset(static_cast<void*>(place), 0xff, sizeof(U));
  }
};

template <class T>
using PlainVector = std::vector<T, Spoiling<T>>;

template <class T>
struct NoRoom : std::vector<T> {
  [[noreturn]] NoRoom() { throw std::bad_alloc(); }
};

using Space = Kokkos::DefaultHostExecutionSpace;

template <class Scalar>
class PlainFormats : public DrawnMatrices<Scalar> {
 protected:
  using DrawnMatrices<Scalar>::haloRows;
  static constexpr int width = 2;

  void expectProduct(const Format<Scalar>& format, bool haloIsLate) {
    const std::shared_ptr<const Format<Scalar>> borrowed(&format, [](const auto* /*format*/) {});
    expectProduct(Formats<Scalar>{borrowed}, haloIsLate);
  }

  // What the sweep has not yet formed or received is no number, and spoils whatever reads it.
  void expectProduct(const Formats<Scalar>& formats, bool haloIsLate) {
    const int rows = static_cast<int>(this->entries.size());
    const int length = rows + haloRows;
    const std::vector<Scalar> given = this->drawVector(length * width);
    std::vector<Scalar> p(given.size(), std::numeric_limits<RealOf<Scalar>>::quiet_NaN());
    std::vector<Scalar> q(rows * width, 7);
    std::vector<Scalar> seen(q.size());
    SweepWork<Scalar> work{1, {}, {}, {}};
    work.before = [&](Piece<Scalar> piece, double* /*sums*/) {
      for (int i = piece.chunk.first; i < piece.chunk.end; ++i) {
        ASSERT_EQ(q[piece.column * rows + i], Scalar{7});
        p[piece.column * length + i] = given[piece.column * length + i];
      }
    };
    work.after = [&](Piece<Scalar> piece, double* sum) {
      for (int i = piece.chunk.first; i < piece.chunk.end; ++i, ++*sum)
        seen[piece.column * rows + i] = q[piece.column * rows + i];
    };
    ProductSweep<Scalar, Space> sweep(formats, ColumnsOf<Scalar>(p.data(), length, width),
                                      ColumnsOf<Scalar>(q.data(), rows, width), work);
    const std::vector<double> counts = sweep.run([&](bool wait) {
      if (haloIsLate && !wait) return false;
      for (int c = 0; c < width; ++c)
        std::copy_n(&given[c * length + rows], haloRows, &p[c * length + rows]);
      return true;
    });
    EXPECT_EQ(counts, std::vector<double>(width, rows));
    for (int c = 0; c < width; ++c)
      this->expectProductIs(given.data() + c * length, seen.data() + c * rows, formats[0]->name());
  }
};

TYPED_TEST_SUITE(PlainFormats, HostScalars, );

TYPED_TEST(PlainFormats, TheChoiceFollowsTheMatrixAndEachMultipliesRightly) {
  for (const Shape& shape : {Shape{5000, 1, 0, true, "bands, one triangle"},
                             {5000, 1, 0, false, "bands"},
                             {5000, 1, 2000, true, "short offsets, one triangle"},
                             {72000, 1, 70000, true, "short offsets, one triangle"},
                             {30011, 1, scattered, true, "reordered, short offsets, one triangle"},
                             {15013, 2, scattered, false, "reordered, 2x2 blocks"},
                             {1501, 2, 700, true, "2x2 blocks, one triangle"},
                             {1201, 3, 300, true, "3x3 blocks, one triangle"},
                             {1201, 3, 300, false, "3x3 blocks"},
                             {601, 5, 300, true, "5x5 blocks, one triangle"},
                             {601, 6, 300, false, "6x6 blocks"}}) {
    const auto matrix = this->matrix(shape);
    const FormatChoice<TypeParam, std::size_t, PlainVector> choice(matrix, Symmetry::Unknown);
    EXPECT_FALSE(choice.paysFor(2));
    ASSERT_TRUE(choice.paysFor(1000)) << shape.format;
    const auto format = choice.build();
    ASSERT_NE(format, nullptr) << shape.format;
    EXPECT_EQ(format->name(), shape.format);
    for (const bool late : {false, true}) this->expectProduct(*format, late);
    this->expectProduct(RowsInPlace(matrix), shape.symmetric);
  }
}

// Each stripe has a format of its own, whether or not Kokkos has a thread for it.
TYPED_TEST(PlainFormats, AnyMatrixFitsAnyFormatsInAnyStripes) {
  using Banded = Bands<TypeParam, PlainVector>;
  using Triangle = SmallBlocks<TypeParam, PlainVector, 3, true>;
  using InOrder = Reordered<TypeParam, std::size_t, PlainVector>;
  constexpr int kinds = 7;
  const auto formatOf = [](const auto& rows, int kind) -> std::shared_ptr<Format<TypeParam>> {
    if (kind == 0) return std::make_shared<RowsInPlace<TypeParam, std::size_t>>(rows);
    if (kind == 1) return std::make_shared<Banded>(rows, std::vector{-40, 3}, std::nullopt);
    if (kind == 2)
      return std::make_shared<Banded>(rows, std::vector{-1100, -1, 0, 1, 1100}, Symmetry::Unknown);
    if (kind == 3)
      return std::make_shared<SmallBlocks<TypeParam, PlainVector, 3, false>>(rows, 0,
                                                                             Symmetry::Unknown);
    if (kind == 4) return std::make_shared<Triangle>(rows, 0, Symmetry::Unknown);
    auto copy = std::make_unique<typename InOrder::Copy>(rows, 1 + rows.rows % 2 * 2);
    auto triangle =
        kind == 5 ? std::make_unique<Triangle>(copy->rows(), 0, Symmetry::Unknown) : nullptr;
    return std::make_shared<InOrder>(rows, std::move(copy), std::move(triangle));
  };
  for (int draw = 0; draw < 24; ++draw) {
    const int nodes =
        draw < 3 ? 3 * draw : 3 * static_cast<int>(this->random() % productChunkLength);
    const auto matrix = this->matrix({nodes, 1 + draw % 2, draw % 3 * 400, draw % 5 < 3, ""});
    for (int first = 0; first < kinds; ++first) {
      Formats<TypeParam> formats;
      for (const Chunk rows : stripesOf(matrix.rows, 1 + draw / 2 % 4))
        formats.push_back(formatOf(matrix.stripe(rows), (first + formats.size()) % kinds));
      this->expectProduct(formats, draw % 7 < 4);
    }
  }
}

TYPED_TEST(PlainFormats, EachStripeKeepsOneTriangle) {
  for (const Shape& shape : {Shape{20000, 1, 0, true, "bands, one triangle"},
                             {6401, 3, 100, true, "3x3 blocks, one triangle"}}) {
    StripedMatrix<TypeParam, std::size_t, PlainVector, Space> matrix(this->matrix(shape), 3);
    EXPECT_FALSE(matrix.copyIfItPays(2, Symmetry::Unknown));
    EXPECT_EQ(matrix.fastest(), matrix.inPlace());
    EXPECT_TRUE(matrix.copyIfItPays(1000, Symmetry::Unknown));
    ASSERT_EQ(matrix.fastest().size(), 3U);
    for (const auto& format : matrix.fastest()) EXPECT_EQ(format->name(), shape.format);
    this->expectProduct(matrix.fastest(), false);
  }
}

TYPED_TEST(PlainFormats, WithoutRoomForACopyTheRowsStayInPlace) {
  StripedMatrix<TypeParam, std::size_t, NoRoom, Space> matrix(this->matrix({9000, 1, 0, true, ""}),
                                                              2);
  EXPECT_TRUE(matrix.copyIfItPays(1000, Symmetry::Unknown));
  EXPECT_EQ(matrix.fastest(), matrix.inPlace());
}

TYPED_TEST(PlainFormats, BandsMultiplyRightlyInAnyNumber) {
  for (int count = 1; count <= 16; ++count) {
    const int rows = count % 4 == 0 ? 9 : productChunkLength + 100;
    std::set<int> offsets;
    while (static_cast<int>(offsets.size()) < count)
      offsets.insert(static_cast<int>(this->random() % (2 * rows + 9)) - rows - 4);
    this->entries.assign(rows, {});
    for (int row = 0; row < rows; ++row) {
      for (const int offset : offsets) {
        if (row + offset >= 0 && row + offset < rows)
          this->entries[row][row + offset] = this->draw();
      }
    }
    this->expectProduct(Bands<TypeParam, PlainVector>(
                            this->compress(), {offsets.begin(), offsets.end()}, std::nullopt),
                        false);
  }
}

TYPED_TEST(PlainFormats, AGraphThatIsNoMeshIsNotReordered) {
  constexpr int rows = 60001;
  this->entries.assign(rows, {});
  for (int link = 0; link < 5 * rows; ++link)
    this->couple(link % rows, static_cast<int>(this->random() % rows), {rows, 1, 0, true, ""});
  const FormatChoice<TypeParam, std::size_t, PlainVector> choice(this->compress(),
                                                                 Symmetry::Unknown);
  const auto format = choice.build();
  ASSERT_NE(format, nullptr);
  EXPECT_EQ(format->name(), "short offsets, one triangle");
}

TYPED_TEST(PlainFormats, OnlyRoundingPassesForSymmetry) {
  constexpr RealOf<TypeParam> epsilon = Precision<TypeParam>::epsilon;
  const auto alike = [](TypeParam a, TypeParam b, TypeParam diagonal, Symmetry symmetry) {
    return areMirrorImages<TypeParam>(a, b, diagonal, 1, symmetry);
  };
  EXPECT_TRUE(alike(1, 1 + epsilon, 1, Symmetry::Unknown));
  EXPECT_FALSE(alike(1, 1 + 16 * epsilon, 1, Symmetry::Promised));
  EXPECT_TRUE(alike(epsilon / 8, 0, 1, Symmetry::Promised));
  EXPECT_FALSE(alike(epsilon / 8, 0, 1, Symmetry::Unknown));
  EXPECT_FALSE(alike(epsilon / 8, 0, 1e-9F, Symmetry::Promised));
  EXPECT_FALSE(alike(1e-3F, 0, 1e30F, Symmetry::Promised));
}

#ifndef __CUDACC__
TEST(PlainSymmetry, AComplexMirrorImageIsTheConjugate) {
  using Complex = std::complex<double>;
  EXPECT_TRUE(areMirrorImages<Complex>({1, 2}, {1, -2}, 4, 4, Symmetry::Unknown));
  EXPECT_FALSE(areMirrorImages<Complex>({1, 2}, {1, 2}, 4, 4, Symmetry::Promised));
}
#endif

}  // namespace
}  // namespace ESR::Test
