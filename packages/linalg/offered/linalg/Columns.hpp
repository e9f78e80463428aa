// The kernels' vectors, for the scalar that is being compiled for.
#pragma once

#include "ESR_Bytes.hpp"
#include "kernels/Precision.hpp"
#include "kernels/Stripes.hpp"
#include "kernels/Sweeps.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

using HostSpace = Kokkos::DefaultHostExecutionSpace;
using Columns = Kernels::ColumnsOf<Scalar>;
using Sweeps = Kernels::Sweeps<Scalar, HostSpace>;
using Precision = Kernels::Precision<Scalar>;
using Parts = Kernels::Parts<Wide>;
using Kernels::absolute;
using Kernels::columnOf;
using Kernels::isFinite;
using Kernels::widthOf;

// One real number for each column.
using PerColumn = std::vector<double>;

// Columns that own their memory, which starts uninitialised.
class OwnedColumns {
 public:
  OwnedColumns(std::size_t rows, int width)
      : memory_(rows * width), view_(memory_.data(), rows, width) {}
  OwnedColumns(const OwnedColumns&) = delete;
  OwnedColumns& operator=(const OwnedColumns&) = delete;
  OwnedColumns(OwnedColumns&&) noexcept = default;
  OwnedColumns& operator=(OwnedColumns&&) noexcept = default;
  ~OwnedColumns() = default;

  const Columns& operator*() const { return view_; }
  Scalar& operator()(int row, int column) const { return view_(row, column); }

 private:
  Buffer<Scalar> memory_;
  Columns view_;
};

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
  forEachRunOf(static_cast<int>(vectors.extent(0)), widthOf(vectors),
               [&](int c, int first, int end) {
                 std::fill(columnOf(vectors, c) + first, columnOf(vectors, c) + end, Scalar{});
               });
}

// result = a − result
inline void subtractFrom(const Columns& a, const Columns& result, int rows) {
  forEachRunOf(rows, widthOf(a), [&](int c, int first, int end) {
    Scalar* out = columnOf(result, c) + first;
    std::transform(columnOf(a, c) + first, columnOf(a, c) + end, out, out, std::minus<>());
  });
}

inline void copyRun(const Scalar* from, Scalar* to, int rows) {
  forEachRunOf(rows, 1, [&](int /*column*/, int first, int end) {
    std::copy(from + first, from + end, to + first);
  });
}

inline void copyRows(const Columns& from, const Columns& to, int rows) {
  for (int c = 0; c < widthOf(from); ++c) copyRun(columnOf(from, c), columnOf(to, c), rows);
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
