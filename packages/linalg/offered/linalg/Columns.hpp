// The kernels' vectors, for the scalar that is being compiled for.
//
// Sweeps and products run where Tpetra keeps its data. All other code is the host's: it reaches
// vectors by operator(), columnOf() and data(), which bring them from a device if need be. A
// pointer from those, or from a Piece, lasts until the other side writes.
#pragma once

#include "ESR_Config.hpp"
#include "kernels/Precision.hpp"
#include "kernels/ProductSweep.hpp"

#if ESR_DEVICE_MEMORY
#include "linalg/DeviceVectors.hpp"
#else
#include "linalg/HostVectors.hpp"
#endif

namespace ESR::ESR_INSTANCE {

constexpr bool hasDeviceMemory = ESR_DEVICE_MEMORY != 0;

using SweepWork = Kernels::SweepWork<Scalar, Piece>;
using Precision = Kernels::Precision<Scalar>;
using Parts = Kernels::Parts<Wide>;
using Kernels::absolute;
using Kernels::isFinite;

// One real number for each column.
using PerColumn = std::vector<double>;

inline Columns someColumns(const Columns& all, int first, int count) {
  return partOf(all, first * all.extent(0), all.extent(0), count);
}

// On Kokkos' threads.
template <class Body>
void forEachRowOf(int rows, const Body& body) {
  Kernels::forEachStripe<HostSpace>("ESR::rows", rows, [&](Kernels::Chunk stripe) {
    for (int row = stripe.first; row < stripe.end; ++row) body(row);
  });
}

// Likewise combines term(row), beginning with zero.
template <class Term, class Combine>
auto reduceRows(int rows, const Term& term, const Combine& combine) {
  const auto ofStripe = [&](Kernels::Chunk stripe) {
    decltype(term(0)) total{};
    for (int row = stripe.first; row < stripe.end; ++row) total = combine(total, term(row));
    return total;
  };
  return Kernels::reduceStripes<HostSpace>("ESR::rows", rows, ofStripe, combine);
}

template <class Term>
auto sumOverRows(int rows, const Term& term) {
  return reduceRows(rows, term, [](auto a, auto b) { return a + b; });
}

template <class Term>
auto largestOverRows(int rows, const Term& term) {
  return reduceRows(rows, term, [](auto a, auto b) { return std::max(a, b); });
}

// Asks every row, whatever the answers.
template <class Test>
bool inAllRows(int rows, const Test& holds) {
  return sumOverRows(rows, [&](int row) { return holds(row) ? 0 : 1; }) == 0;
}

// Likewise body(column, first, end), for a run of rows.
template <class Body>
void forEachRunOf(int rows, int width, const Body& body) {
  Kernels::forEachStripe<HostSpace>("ESR::rows", rows, [&](Kernels::Chunk stripe) {
    for (int c = 0; c < width; ++c) body(c, stripe.first, stripe.end);
  });
}

inline void setZero(const Columns& vectors) {
  Sweeps(static_cast<int>(vectors.extent(0)), widthOf(vectors))
      .fuse("ESR::zero", 0, [&](Piece piece, double* /*sums*/) {
        piece.forEachRow(Kernels::SetToZero<Scalar>{piece.write(vectors)});
      });
}

// result = a − result
inline void subtractFrom(const Columns& a, const Columns& result, int rows) {
  Sweeps(rows, widthOf(a)).fuse("ESR::subtract", 0, [&](Piece piece, double* /*sums*/) {
    piece.forEachRow(Kernels::SubtractFrom<Scalar>{piece.read(a), piece.write(result)});
  });
}

// By one factor a column, of which there may be none.
inline void multiplyRows(const Columns& vectors, int rows, const PerColumn& factors) {
  forEachRunOf(rows, static_cast<int>(factors.size()), [&](int c, int first, int end) {
    for (int row = first; factors[c] != 1 && row < end; ++row) vectors(row, c) *= factors[c];
  });
}

inline PerColumn reciprocals(PerColumn values) {
  for (double& value : values) value = 1 / value;
  return values;
}

}  // namespace ESR::ESR_INSTANCE
