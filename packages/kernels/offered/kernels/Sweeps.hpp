// Passes over vectors. Outputs may be inputs too.
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "kernels/RowWork.hpp"
#include "kernels/Stripes.hpp"

namespace ESR::Kernels {

// One column's rows in a chunk. All that one pass does to them reads memory only once.
template <class Scalar>
struct Piece {
  using Columns = ColumnsOf<Scalar>;
  struct Term {
    Scalar factor;
    const Scalar* values;
  };

  Chunk chunk;
  int column;

  Term times(WideOf<Scalar> factor, const Columns& vectors) const {
    return {static_cast<Scalar>(factor), columnOf(vectors, column)};
  }

  template <class... Summands>
  void setToSum(const Columns& result, const Summands... terms) const {
    Scalar* out = columnOf(result, column);
    const int end = chunk.end;
#pragma omp simd
    for (int i = chunk.first; i < end; ++i) out[i] = (... + (terms.factor * terms.values[i]));
  }

  // For the work of the next two. Many vectors arrive from memory faster in one loop than in
  // several.
  const Scalar* read(const Columns& vectors) const { return columnOf(vectors, column); }
  Scalar* write(const Columns& vectors) const { return columnOf(vectors, column); }

  template <class RowWork>
  void forEachRow(const RowWork work) const {
    const int end = chunk.end;
#pragma omp simd
    for (int i = chunk.first; i < end; ++i) work(i);
  }

  // Adds the first so many of each row's Terms to `sums`.
  template <int Count, class RowWork>
  void addOverRows(const RowWork work, double* sums) const {
    const int end = chunk.end;
    double a = 0, b = 0, c = 0, d = 0, e = 0;  // NOLINT(readability-isolate-declaration)
#pragma omp simd reduction(+ : a, b, c, d, e)
    for (int i = chunk.first; i < end; ++i) {
      const Terms terms = work(i);
      a += terms.a;
      b += terms.b;
      if (Count > 2) c += terms.c;
      if (Count > 3) d += terms.d;
      if (Count > 4) e += terms.e;
    }
    const std::array all{a, b, c, d, e};
    std::transform(sums, sums + Count, all.begin(), sums, std::plus<>());
  }

  // aᴴb
  WideOf<Scalar> innerProduct(const Columns& a, const Columns& b) const {
    return sum(a, b, [](Scalar one, Scalar other) { return innerTerm(one, other); });
  }

  // Its real part.
  double dot(const Columns& a, const Columns& b) const {
    return sum(a, b, [](Scalar one, Scalar other) { return realTerm(one, other); });
  }

  double absoluteDot(const Columns& a, const Columns& b) const {
    return sum(a, b, [](Scalar one, Scalar other) { return absolute(innerTerm(one, other)); });
  }

  // vᴴD v. A null diagonal is the identity.
  double weightedSquare(const Scalar* diagonal, const Columns& v) const {
    if (diagonal == nullptr) return dot(v, v);
    return sum(diagonal, columnOf(v, column),
               [](Scalar weight, Scalar value) { return realTerm(value, weight * value); });
  }

  // Σ term(a_i, b_i), in several partial sums, so that an addition need not wait for the one
  // before.
  template <class Function>
  auto sum(const Columns& a, const Columns& b, Function term) const {
    return sum(columnOf(a, column), columnOf(b, column), term);
  }
  template <class Function>
  auto sum(const Scalar* a, const Scalar* b, Function term) const {
    constexpr int lanes = 8;
    using Sum = decltype(term(*a, *b));
    std::array<Sum, lanes> sums{};
    int i = chunk.first;
    for (; i + lanes <= chunk.end; i += lanes) {
      for (int lane = 0; lane < lanes; ++lane) sums[lane] += term(a[i + lane], b[i + lane]);
    }
    for (; i < chunk.end; ++i) sums[0] += term(a[i], b[i]);
    return std::accumulate(sums.begin(), sums.end(), Sum{});
  }

  // A null diagonal is the identity.
  void multiplyByDiagonal(const Columns& result, const Scalar* diagonal, const Columns& v) const {
    const Scalar* in = columnOf(v, column) + chunk.first;
    Scalar* out = columnOf(result, column) + chunk.first;
    for (int i = 0; i < chunk.end - chunk.first; ++i)
      out[i] = diagonal != nullptr ? diagonal[chunk.first + i] * in[i] : in[i];
  }
};

// Sums are this rank's part, and come column after column.
template <class Scalar, class Space = Kokkos::DefaultHostExecutionSpace>
class Sweeps {
 public:
  using Columns = ColumnsOf<Scalar>;
  using PerColumn = std::vector<double>;

  Sweeps(int rows, int width) : rows_(rows), width_(width) {}

  // One pass of body(piece, sums), which adds to its column's `count` sums.
  template <class Body>
  PerColumn fuse(const char* label, int count, const Body& body) const {
    const auto sweep = [&](Chunk stripe) {
      PerColumn sums(static_cast<std::size_t>(width_) * count);
      for (Chunk chunk{0, stripe.first}; chunk.end < stripe.end;) {
        chunk = {chunk.end, chunk.end + std::min(sweepChunkLength, stripe.end - chunk.end)};
        for (int c = 0; c < width_; ++c)
          withWidestVectors([&] { body(Piece<Scalar>{chunk, c}, sums.data() + c * count); });
      }
      return sums;
    };
    return reduceStripes<Space>(label, rows_, sweep, [](PerColumn sums, const PerColumn& more) {
      std::transform(sums.begin(), sums.end(), more.begin(), sums.begin(), std::plus<>());
      return sums;
    });
  }

  PerColumn dots(const Columns& a, const Columns& b) const {
    return fuse("ESR::dot", 1, [&](Piece<Scalar> rows, double* sum) { *sum += rows.dot(a, b); });
  }

 private:
  int rows_;
  int width_;
};

}  // namespace ESR::Kernels
