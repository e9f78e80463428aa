// Passes over many vectors at once, as Gram–Schmidt makes them. Each reads the basis from memory
// once, several vectors at a time, while the one or two others stay in the cache.
#pragma once

#include "kernels/Sweeps.hpp"

namespace ESR::Kernels {

template <class Scalar>
struct FourVectors {
  const Scalar* a;
  const Scalar* b;
  const Scalar* c;
  const Scalar* d;
};

// Those from `first` on. Past the end, the last one stands in.
template <class Scalar>
FourVectors<Scalar> fourFrom(const std::vector<ColumnsOf<Scalar>>& basis, int first, int count,
                             int column) {
  const auto at = [&](int i) { return columnOf(basis[std::min(first + i, count - 1)], column); };
  return {at(0), at(1), at(2), at(3)};
}

// The inner products of the four with u, and then with v.
template <class Scalar>
std::array<WideOf<Scalar>, 8> dotsOfFour(const FourVectors<Scalar> four, const Scalar* u,
                                         const Scalar* v, const Chunk chunk) {
  WideOf<Scalar> au = 0, bu = 0, cu = 0, du = 0;  // NOLINT(readability-isolate-declaration)
  WideOf<Scalar> av = 0, bv = 0, cv = 0, dv = 0;  // NOLINT(readability-isolate-declaration)
#pragma omp simd reduction(+ : au, bu, cu, du, av, bv, cv, dv)
  for (int i = chunk.first; i < chunk.end; ++i) {
    au += innerTerm(four.a[i], u[i]);
    bu += innerTerm(four.b[i], u[i]);
    cu += innerTerm(four.c[i], u[i]);
    du += innerTerm(four.d[i], u[i]);
    av += innerTerm(four.a[i], v[i]);
    bv += innerTerm(four.b[i], v[i]);
    cv += innerTerm(four.c[i], v[i]);
    dv += innerTerm(four.d[i], v[i]);
  }
  return {au, bu, cu, du, av, bv, cv, dv};
}

// out = factor (in + Σ weights · four)
template <class Scalar>
void addFour(const FourVectors<Scalar> four, const std::array<Scalar, 4> weights,
             const RealOf<Scalar> factor, const Scalar* in, Scalar* out, const Chunk chunk) {
#pragma omp simd
  for (int i = chunk.first; i < chunk.end; ++i) {
    out[i] = factor * (in[i] + weights[0] * four.a[i] + weights[1] * four.b[i] +
                       weights[2] * four.c[i] + weights[3] * four.d[i]);
  }
}

// For each of the first `count` vectors, adds its inner product with u to `withU`, and that with
// the last of them to `withLast`. Both hold Parts.
template <class Scalar>
void addDotsWithBasis(Piece<Scalar> piece, const std::vector<ColumnsOf<Scalar>>& basis, int count,
                      const ColumnsOf<Scalar>& u, double* withU, double* withLast) {
  for (int first = 0; first < count; first += 4) {
    const std::array<WideOf<Scalar>, 8> sums =
        dotsOfFour(fourFrom(basis, first, count, piece.column), columnOf(u, piece.column),
                   columnOf(basis[count - 1], piece.column), piece.chunk);
    for (int i = 0; i < std::min(4, count - first); ++i) {
      Parts<WideOf<Scalar>>::add(withU, first + i, sums[i]);
      Parts<WideOf<Scalar>>::add(withLast, first + i, sums[4 + i]);
    }
  }
}

// result = factor (source + Σ weights_i basis_i). `source` may be `result`. Without weights it
// does nothing.
template <class Scalar>
void addCombination(Piece<Scalar> piece, const std::vector<ColumnsOf<Scalar>>& basis,
                    const std::vector<WideOf<Scalar>>& weights, RealOf<Scalar> factor,
                    const ColumnsOf<Scalar>& source, const ColumnsOf<Scalar>& result) {
  const int count = static_cast<int>(weights.size());
  for (int first = 0; first < count; first += 4) {
    std::array<Scalar, 4> some{};
    std::copy_n(&weights[first], std::min(4, count - first), some.begin());
    addFour(fourFrom(basis, first, count, piece.column), some, first + 4 < count ? 1 : factor,
            columnOf(first == 0 ? source : result, piece.column), columnOf(result, piece.column),
            piece.chunk);
  }
}

}  // namespace ESR::Kernels
