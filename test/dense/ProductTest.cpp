#include <cmath>
#include <cstring>
#include <random>

#include "Panels.hpp"
#include "support/Ranks.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

using namespace Dense;

struct PowerFailure {};

// Rows and columns differ by 60 orders of magnitude, yet any order of summing gives the same bits.
struct Problem {
  Problem(const ProductShape& shape, unsigned seed)
      : shape(shape), a(leadingA() * shape.inner, NAN), b(leadingB() * shape.columns, NAN) {
    std::mt19937 random(seed);
    const auto entry = [&](int line) {
      return std::ldexp(1 + random() % 99, line * 37 % 200 - 100);
    };
    for (int k = 0; k < shape.inner; ++k) {
      for (int i = 0; i < shape.rows; ++i) a[k * leadingA() + i] = entry(i);
      for (int j = 0; j < shape.columns; ++j) b[j * leadingB() + k] = -entry(j);
    }
    for (int j = 0; j < shape.columns; ++j) {
      for (int i = 0; i < shape.rows; ++i) {
        double& sum = product.emplace_back(0);
        for (int k = 0; k < shape.inner; ++k) sum += a[k * leadingA() + i] * b[j * leadingB() + k];
      }
    }
  }

  int leadingA() const { return shape.rows + 3; }
  int leadingB() const { return shape.inner + 1; }

  ProductShape shape;
  std::vector<double> a;
  std::vector<double> b;
  std::vector<double> product;
};

// A device that loses what was not flushed.
struct Memory {
  explicit Memory(const Problem& problem)
      : result(problem.product.size()),
        checksums(checksumCount(problem.shape)),
        lastingResult(result),
        lastingChecksums(checksums) {}

  ProductReport multiply(const Problem& problem, int flushesBeforeFailure = -1) {
    const auto flush = [&](const void* first, std::size_t bytes) {
      if (flushesBeforeFailure-- == 0) throw PowerFailure();
      const std::size_t offset = static_cast<const std::uint64_t*>(first) - checksums.data();
      ASSERT_LE(offset + bytes / 8, checksums.size()) << "only checksums are flushed";
      std::memcpy(&lastingChecksums[offset], first, bytes);
    };
    return multiplyInPanels(problem.shape, {problem.a.data(), problem.leadingA()},
                            {problem.b.data(), problem.leadingB()},
                            {result.data(), checksums.data(), flush});
  }

  template <class T>
  static void loseLines(std::vector<T>& cached, std::vector<T>& lasting, double chance,
                        std::mt19937& random) {
    for (std::size_t line = 0; line < cached.size(); line += 8) {
      if (std::bernoulli_distribution(chance)(random)) continue;
      std::copy_n(&cached[line], std::min<std::size_t>(8, cached.size() - line), &lasting[line]);
    }
    cached = lasting;
  }

  std::vector<double> result;
  std::vector<std::uint64_t> checksums;
  std::vector<double> lastingResult;
  std::vector<std::uint64_t> lastingChecksums;
};

TEST(PlainProduct, IsRightAfterPowerFailuresAtAnyPoint) {
  std::mt19937 random(1);
  ProductReport all;
  for (unsigned seed = 0; seed < 400; ++seed) {
    const auto upTo = [&](int most) { return 1 + static_cast<int>(random() % most); };
    const Problem problem({upTo(70), upTo(70), upTo(40), upTo(12)}, seed);
    Memory memory(problem);
    const double chance = std::array{0.0, 0.002, 0.02, 0.5, 1.0}[seed % 5];
    for (int failures = upTo(3); failures > 0; --failures) {
      try {
        memory.multiply(problem, upTo(8) - 1);
      } catch (const PowerFailure&) {
        Memory::loseLines(memory.checksums, memory.lastingChecksums, 0.5, random);
      }
      Memory::loseLines(memory.result, memory.lastingResult, chance, random);
    }
    const std::size_t lost =
        std::inner_product(memory.result.begin(), memory.result.end(), problem.product.begin(), 0,
                           std::plus<>(), std::not_equal_to<>());
    const ProductReport report = memory.multiply(problem);
    ASSERT_EQ(memory.result, problem.product) << seed;
    ASSERT_GE(report.correctedEntries + report.computedEntries, lost) << seed;
    ASSERT_EQ(memory.multiply(problem).wholePanels, report.panels) << seed;
    all.tornPanels += report.tornPanels;
    all.correctedEntries += report.correctedEntries;
  }
  EXPECT_GT(all.tornPanels, 100);
  EXPECT_GT(all.correctedEntries, 100U);
}

class PlainFinishedProduct : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(memory.multiply(problem).panels, 4); }
  double& entry(int row, int column) { return memory.result[column * 64 + row]; }
  void expectRepair(int torn, std::size_t corrected, std::size_t computed) {
    const ProductReport report = memory.multiply(problem);
    EXPECT_EQ(std::tuple(report.tornPanels, report.correctedEntries, report.computedEntries),
              std::tuple(torn, corrected, computed));
    EXPECT_EQ(memory.result, problem.product);
  }

  Problem problem{{64, 60, 40, 10}, 7};
  Memory memory{problem};
};

TEST_F(PlainFinishedProduct, SingleWrongEntriesAreCorrectedToTheBit) {
  entry(0, 0) = std::nextafter(entry(0, 0), 0);
  entry(5, 7) = NAN;
  entry(6, 9) = -entry(6, 9);
  entry(63, 59) = 0;
  expectRepair(2, 4, 0);
}

TEST_F(PlainFinishedProduct, SoIsALostCacheLine) {
  std::fill_n(&entry(8, 3), 8, 0);
  expectRepair(1, 8, 0);
}

TEST_F(PlainFinishedProduct, ErrorsThatCancelInTheSumsCostTheirColumnsAlone) {
  for (const int column : {2, 11}) {
    for (const int row : {1, 4}) entry(row, column) = -entry(row, column);
  }
  expectRepair(1, 0, 64);
}

TEST_F(PlainFinishedProduct, NothingIsKeptForOtherMatrices) {
  problem = Problem(problem.shape, 8);
  expectRepair(0, 0, 3840);
}

TEST(PlainProduct, APanelTakesAboutOneUpdate) {
  for (const ProductShape shape :
       {ProductShape{400, 400, 400, 20}, {8, 300, 90, 10}, {300, 1, 90, 10}}) {
    const Problem problem(shape, 1);
    const int panels = Memory(problem).multiply(problem).panels;
    EXPECT_NEAR(1.0 * panels * shape.rank / shape.inner, 1, 0.2);
  }
}

TEST(PlainProduct, ThePoolKeepsItAndRefusesOtherShapes) {
  const Scratch scratch;
  const Problem problem({30, 20, 25, 5}, 1);
  const double* a = problem.a.data();
  for (const std::size_t computed : {600, 0}) {
    PersistentProduct product(scratch.path, "run", problem.shape);
    EXPECT_EQ(product.multiply(a, 33, problem.b.data(), 26).computedEntries, computed);
    EXPECT_TRUE(std::equal(problem.product.begin(), problem.product.end(), product.result()));
    EXPECT_TRUE(throwsWith<InvalidInput>("leading", [&] { product.multiply(a, 29, a, 26); }));
  }
  const auto open = [&](ProductShape shape) { PersistentProduct(scratch.path, "run", shape); };
  EXPECT_TRUE(throwsWith<InvalidInput>("30x25x20", [&] { open({20, 30, 25, 5}); }));
  EXPECT_TRUE(throwsWith<InvalidInput>("positive", [&] { open({30, 20, 25, 0}); }));
}

}  // namespace
}  // namespace ESR::Test
