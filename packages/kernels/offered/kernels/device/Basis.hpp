// The passes of kernels/Basis.hpp on a device. A kernel takes several vectors of the basis.
#pragma once

#include "kernels/device/Piece.hpp"

namespace ESR::Kernels::Device {

constexpr int vectorsInAKernel = 8;

template <class Scalar>
struct SomeVectors {
  Kokkos::Array<const Scalar*, vectorsInAKernel> values;
  int count;
};

template <class Scalar, class Space>
SomeVectors<Scalar> someFrom(Piece<Scalar, Space> piece,
                             const std::vector<Columns<Scalar, Space>>& basis, int first, int end) {
  SomeVectors<Scalar> some{{}, std::min(+vectorsInAKernel, end - first)};
  for (int k = 0; k < some.count; ++k) some.values[k] = piece.read(basis[first + k]);
  return some;
}

// Each one's inner products with u and with v, side by side.
template <class Scalar>
struct DotsOfSome {
  using value_type = double[];  // NOLINT(*-avoid-c-arrays): Kokkos' sign of several sums
  SomeVectors<Scalar> some;
  const Scalar* u;
  const Scalar* v;
  unsigned value_count = 2 * vectorsInAKernel;  // NOLINT(readability-identifier-naming)

  KOKKOS_FUNCTION void operator()(int i, double* sums) const {
    for (int k = 0; k < some.count; ++k) {
      sums[2 * k] += realTerm(some.values[k][i], u[i]);
      sums[2 * k + 1] += realTerm(some.values[k][i], v[i]);
    }
  }
};

// out = factor (in + Σ weights · some)
template <class Scalar>
struct AddSome {
  SomeVectors<Scalar> some;
  Kokkos::Array<Scalar, vectorsInAKernel> weights;
  Scalar factor;
  const Scalar* in;
  Scalar* out;

  KOKKOS_FUNCTION void operator()(int i) const {
    Scalar sum = in[i];
    for (int k = 0; k < some.count; ++k) sum += weights[k] * some.values[k][i];
    out[i] = factor * sum;
  }
};

template <class Scalar, class Space>
void addDotsWithBasis(Piece<Scalar, Space> piece, const std::vector<Columns<Scalar, Space>>& basis,
                      int count, const Columns<Scalar, Space>& u, double* withU, double* withLast) {
  for (int first = 0; first < count; first += vectorsInAKernel) {
    const DotsOfSome<Scalar> dots{someFrom(piece, basis, first, count), piece.read(u),
                                  piece.read(basis[count - 1])};
    const auto sums = piece.template reduce<2 * vectorsInAKernel>(dots);
    for (int k = 0; k < dots.some.count; ++k) {
      withU[first + k] += sums[2 * k];
      withLast[first + k] += sums[2 * k + 1];
    }
  }
}

template <class Scalar, class Space>
void addCombination(Piece<Scalar, Space> piece, const std::vector<Columns<Scalar, Space>>& basis,
                    const std::vector<double>& weights, RealOf<Scalar> factor,
                    const Columns<Scalar, Space>& source, const Columns<Scalar, Space>& result) {
  const int count = static_cast<int>(weights.size());
  for (int first = 0; first < count; first += vectorsInAKernel) {
    AddSome<Scalar> work{someFrom(piece, basis, first, count),
                         {},
                         first + vectorsInAKernel < count ? 1 : factor,
                         piece.read(first == 0 ? source : result),
                         piece.write(result)};
    std::copy_n(&weights[first], work.some.count, work.weights.data());
    piece.forEachRow(work);
  }
}

}  // namespace ESR::Kernels::Device
