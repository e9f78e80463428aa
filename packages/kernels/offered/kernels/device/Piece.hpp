// Kernels::Piece and Kernels::Sweeps for real vectors on a device. A piece is a whole column, and
// each call on it is a kernel. The host waits only for sums.
#pragma once

#include "kernels/Chunks.hpp"
#include "kernels/RowWork.hpp"
#include "kernels/device/Columns.hpp"

namespace ESR::Kernels::Device {

template <class Scalar>
struct Term {
  Scalar factor;
  const Scalar* values;
};

template <class Scalar, std::size_t Count>
struct SetToSum {
  Kokkos::Array<Term<Scalar>, Count> terms;
  Scalar* result;

  KOKKOS_FUNCTION void operator()(int i) const {
    Scalar sum = terms[0].factor * terms[0].values[i];
    for (std::size_t k = 1; k < Count; ++k) sum += terms[k].factor * terms[k].values[i];
    result[i] = sum;
  }
};

template <class Scalar, class Diagonal>
struct Scale {
  Diagonal d;
  const Scalar* v;
  Scalar* result;

  KOKKOS_FUNCTION void operator()(int i) const { result[i] = d[i] * v[i]; }
};

// aᵀD b, and the same of the terms' sizes.
template <class Scalar, class Diagonal>
struct Dots {
  const Scalar* a;
  Diagonal d;
  const Scalar* b;

  KOKKOS_FUNCTION Terms operator()(int i) const {
    const double term = realTerm(a[i], d[i] * b[i]);
    return {term, absolute(term)};
  }
};

template <int Count, class RowWork>
struct AddTerms {
  using value_type = double[];  // NOLINT(*-avoid-c-arrays): Kokkos' sign of several sums
  RowWork work;
  unsigned value_count = Count;  // NOLINT(readability-identifier-naming)

  KOKKOS_FUNCTION void operator()(int i, double* sums) const {
    const Terms terms = work(i);
    const Kokkos::Array<double, 5> all{{terms.a, terms.b, terms.c, terms.d, terms.e}};
    for (int k = 0; k < Count; ++k) sums[k] += all[k];
  }
};

template <class Scalar, class Space>
struct Piece {
  static_assert(!isComplex<Scalar>);
  using Vectors = Columns<Scalar, Space>;
  using Term = Device::Term<Scalar>;

  Chunk chunk;
  int column;

  const Scalar* read(const Vectors& vectors) const {
    return vectors.onDevice(Access::Read, column);
  }
  Scalar* write(const Vectors& vectors) const { return vectors.onDevice(Access::Write, column); }

  template <class RowWork>
  void forEachRow(const RowWork& work) const {
    Kokkos::parallel_for("ESR::rows", Kokkos::RangePolicy<Space>(chunk.first, chunk.end), work);
  }

  template <int Count, class RowWork>
  void addOverRows(const RowWork& work, double* sums) const {
    const auto totals = reduce<Count>(AddTerms<Count, RowWork>{work});
    for (int k = 0; k < Count; ++k) sums[k] += totals[k];
  }

  // For a reduction over an array, in Kokkos' terms.
  template <int Count, class Reduction>
  Kokkos::Array<double, Count> reduce(const Reduction& reduction) const {
    Kokkos::Array<double, Count> totals{};
    if (chunk.first == chunk.end) return totals;
    Kokkos::parallel_reduce(
        "ESR::sums", Kokkos::RangePolicy<Space>(chunk.first, chunk.end), reduction,
        Kokkos::View<double*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(totals.data(), Count));
    Space().fence();
    return totals;
  }

  Term times(double factor, const Vectors& vectors) const {
    return {static_cast<Scalar>(factor), read(vectors)};
  }

  template <class... Summands>
  void setToSum(const Vectors& result, const Summands... terms) const {
    forEachRow(SetToSum<Scalar, sizeof...(terms)>{{{terms...}}, write(result)});
  }

  void multiplyByDiagonal(const Vectors& result, const Scalar* diagonal, const Vectors& v) const {
    withDiagonal(diagonal, [&](auto d) {
      forEachRow(Scale<Scalar, decltype(d)>{d, read(v), write(result)});
    });
  }

  double dot(const Vectors& a, const Vectors& b) const { return dots(a, nullptr, b)[0]; }
  double innerProduct(const Vectors& a, const Vectors& b) const { return dot(a, b); }
  double absoluteDot(const Vectors& a, const Vectors& b) const { return dots(a, nullptr, b)[1]; }
  double weightedSquare(const Scalar* diagonal, const Vectors& v) const {
    return dots(v, diagonal, v)[0];
  }

  Kokkos::Array<double, 2> dots(const Vectors& a, const Scalar* diagonal, const Vectors& b) const {
    Kokkos::Array<double, 2> sums{};
    withDiagonal(diagonal, [&](auto d) {
      addOverRows<2>(Dots<Scalar, decltype(d)>{read(a), d, read(b)}, sums.data());
    });
    return sums;
  }
};

template <class Scalar, class Space>
class ColumnSweeps {
 public:
  using Vectors = Columns<Scalar, Space>;

  ColumnSweeps(int rows, int width) : rows_(rows), width_(width) {}

  template <class Body>
  std::vector<double> fuse(const char* /*label*/, int count, const Body& body) const {
    std::vector<double> sums(static_cast<std::size_t>(width_) * count);
    for (int c = 0; rows_ > 0 && c < width_; ++c)
      body(Piece<Scalar, Space>{{0, rows_}, c}, sums.data() + c * count);
    return sums;
  }

  std::vector<double> dots(const Vectors& a, const Vectors& b) const {
    return fuse("ESR::dot", 1, [&](auto piece, double* sum) { *sum += piece.dot(a, b); });
  }

 private:
  int rows_;
  int width_;
};

}  // namespace ESR::Kernels::Device
