// Drawn matrices, and their products in long double.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "kernels/CompressedRows.hpp"
#include "kernels/Precision.hpp"

namespace ESR::Test {

constexpr int scattered = -1;

struct Shape {
  int nodes;
  int unknowns;  // at each
  int reach;     // 0 for a few fixed offsets, or `scattered`
  bool symmetric;
  const char* format;  // that suits it
};

using Exact = std::complex<long double>;

template <class Scalar>
Scalar drawScalar(std::mt19937& random) {
  std::uniform_real_distribution<Kernels::RealOf<Scalar>> part(-1, 1);
  if constexpr (Kernels::isComplex<Scalar>) {
    return {part(random), part(random)};
  } else {
    return part(random);
  }
}

template <class Scalar>
class DrawnMatrices : public testing::Test {
 protected:
  using Rows = Kernels::CompressedRows<Scalar, std::size_t>;
  static constexpr int haloRows = 7;

  Scalar draw() { return drawScalar<Scalar>(random); }

  void couple(int node, int other, const Shape& shape) {
    for (int i = node * shape.unknowns; i < (node + 1) * shape.unknowns; ++i) {
      for (int j = other * shape.unknowns; j < (other + 1) * shape.unknowns; ++j) {
        entries[i][j] = draw();
        entries[j][i] = shape.symmetric ? Kernels::conjugate(entries[i][j]) : draw();
      }
    }
  }

  // Each node of a cube is coupled with its 26 neighbours, and the nodes are shuffled.
  void coupleScatteredCube(const Shape& shape) {
    std::vector<int> nodes(shape.nodes);
    std::iota(nodes.begin(), nodes.end(), 0);
    std::shuffle(nodes.begin(), nodes.end(), random);
    const int side = static_cast<int>(std::cbrt(shape.nodes));
    for (int place = 0; place < shape.nodes; ++place) {
      for (int k = 13; k < 27; ++k) {
        const int other = place + k % 3 - 1 + side * (k / 3 % 3 - 1 + side * (k / 9 - 1));
        if (other < shape.nodes) couple(nodes[place], nodes[other], shape);
      }
    }
  }

  // With what real matrices have: halo columns, Dirichlet rows whose columns stay, far entries.
  Rows matrix(const Shape& shape) {
    const int rows = shape.nodes * shape.unknowns;
    entries.assign(rows, {});
    if (shape.reach == scattered) coupleScatteredCube(shape);
    for (int node = 0; shape.reach != scattered && node < shape.nodes; ++node) {
      for (const int fixed : {0, 1, 40, 1100}) {
        const bool drawn = shape.reach > 0 && fixed > 0;
        const int other = node + (drawn ? 1 + static_cast<int>(random() % shape.reach) : fixed);
        if (other < shape.nodes) couple(node, other, shape);
      }
    }
    for (int row = 0; row < rows; ++row) {
      if (row % 211 == 5) entries[row] = {{row, 1}};
      if (row % 499 == 6) entries[row].clear();
      if (row % 50 == 0) entries[row][rows + row % haloRows] = draw();
      if (row % 307 == 1) entries[row][static_cast<int>(random() % rows)] = draw();
    }
    return compress();
  }

  Rows compress() {
    starts = {0};
    columns.clear();
    values.clear();
    for (const auto& row : entries) {
      for (const auto& [column, value] : row) {
        columns.push_back(column);
        values.push_back(value);
      }
      // Rows need not be sorted, and may name a column twice.
      if (starts.size() % 101 == 0 && !row.empty()) {
        columns.push_back(row.begin()->first);
        values.push_back(values[starts.back()] /= 2);
      }
      starts.push_back(columns.size());
    }
    return {static_cast<int>(entries.size()), starts.data(), columns.data(), values.data()};
  }

  std::vector<Scalar> drawVector(std::size_t length) {
    std::vector<Scalar> vector(length);
    std::generate(vector.begin(), vector.end(), [&] { return draw(); });
    return vector;
  }

  void expectProductIs(const Scalar* p, const Scalar* q, const std::string& format) const {
    for (std::size_t row = 0; row < entries.size(); ++row) {
      Exact sum = 0;
      long double size = 0;
      for (const auto& [column, value] : entries[row]) {
        const Exact term = Exact(value) * Exact(p[column]);
        sum += term;
        size += std::abs(term);
      }
      ASSERT_LE(std::abs(Exact(q[row]) - sum), 16 * Kernels::Precision<Scalar>::epsilon * size)
          << format << ", row " << row;
    }
  }

  std::mt19937 random{5};
  std::vector<std::map<int, Scalar>> entries;
  std::vector<std::size_t> starts;
  std::vector<int> columns;
  std::vector<Scalar> values;
};

}  // namespace ESR::Test
