// Vectors with a side on Kokkos' default device, and the passes over them.
#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <numeric>
#include <random>

#include "kernels/device/Basis.hpp"

namespace ESR::Test {
namespace {

using Kernels::Device::Access;

class PlainMirrored : public testing::Test {
 protected:
  using Space = Kokkos::DefaultExecutionSpace;
  using Vectors = Kernels::Device::Columns<double, Space>;
  using Column = Kernels::Device::Piece<double, Space>;
  static constexpr int rows = 1000;

  // Small whole numbers, whose sums are exact in any order.
  Vectors draw() {
    double* host = memory.emplace_back(rows).data();
    const Vectors vectors(host, rows, 1, &arrays.emplace_back(host, rows));
    for (int row = 0; row < rows; ++row) vectors(row, 0) = static_cast<int>(random() % 9) - 4;
    return vectors;
  }
  static std::vector<double> valuesOf(const Vectors& vectors) {
    const double* first = vectors.onHost().data();
    return {first, first + rows};
  }

  std::mt19937 random{1};
  std::deque<std::vector<double>> memory;
  std::deque<Kernels::Device::Mirrored<double, Space>> arrays;
  const Column column{{0, rows}, 0};
};

TEST_F(PlainMirrored, EitherSideSeesEveryWriteInAnyOrderOfAccesses) {
  const Vectors vectors = draw();
  std::vector<double> expected = valuesOf(vectors);
  for (int step = 0; step < 500; ++step) {
    const auto action = random() % 5;
    if (action == 0) expected[step] = vectors(step, 0) = step;
    if (action == 1) {
      column.setToSum(vectors, column.times(-1, vectors));
      for (double& value : expected) value = -value;
    }
    if (action == 2) vectors.beginCopyToHost();
    if (action == 3) {
      ASSERT_EQ(valuesOf(vectors), expected) << step;
    }
    if (action == 4) {
      ASSERT_EQ(column.dot(vectors, vectors),
                std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0));
    }
  }
}

TEST_F(PlainMirrored, WithoutADeviceAStaleSideIsNoNumber) {
  if (!Kernels::Device::isHost<Space>) GTEST_SKIP() << "needs the host in place of a device";
  const Vectors vectors = draw();
  const double* onHost = vectors.onHost().data();
  const double* onDevice = vectors.onDevice(Access::Read);
  EXPECT_EQ(onHost[7], onDevice[7]);
  vectors.onDevice(Access::Write);
  vectors.beginCopyToHost();
  EXPECT_TRUE(std::isnan(onHost[7]));
  vectors(0, 0) = 1;
  EXPECT_FALSE(std::isnan(onHost[7]));
  EXPECT_TRUE(std::isnan(onDevice[7]));
}

TEST_F(PlainMirrored, PassesOverABasisOfAnyLengthAreRight) {
  std::vector<Vectors> basis;
  std::vector<double> weights;
  for (int count = 1; count <= 18; ++count) {
    basis.push_back(draw());
    weights.push_back(count % 5 - 2);
    const Vectors u = draw();
    std::vector<double> sums(2 * count);
    addDotsWithBasis(column, basis, count, u, sums.data(), sums.data() + count);
    std::vector<double> expected = valuesOf(u);
    for (int k = 0; k < count; ++k) {
      EXPECT_EQ(sums[k], column.dot(basis[k], u));
      EXPECT_EQ(sums[count + k], column.dot(basis[k], basis.back()));
      for (int row = 0; row < rows; ++row) expected[row] += weights[k] * basis[k](row, 0);
    }
    for (double& value : expected) value /= 2;
    addCombination(column, basis, weights, 0.5, u, u);
    EXPECT_EQ(valuesOf(u), expected) << count;
  }
}

}  // namespace
}  // namespace ESR::Test
