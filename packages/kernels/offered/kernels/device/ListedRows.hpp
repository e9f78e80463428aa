// Some rows of a matrix, multiplied where they are.
#pragma once

#include "kernels/CompressedRows.hpp"
#include "kernels/device/Sweeps.hpp"

namespace ESR::Kernels::Device {

// Several lanes share a row, so that they read its entries side by side.
template <class Scalar, class Offset, class Space>
class ListedRows {
 public:
  using Rows = CompressedRows<Scalar, Offset>;
  using Team = typename Sweeps<Scalar, Space>::Team;
  static constexpr int tileLength = Sweeps<Scalar, Space>::tileLength;
  // A longer row has a team to itself.
  static constexpr Offset longestForLanes = 4 * tileLength;

  ListedRows() = default;

  // Those for which isListed(row).
  template <class IsListed>
  ListedRows(const Rows& matrix, const IsListed& isListed)
      : matrix_(matrix),
        short_(select(matrix, isListed, false)),
        long_(select(matrix, isListed, true)) {
    const std::size_t ofShort = entriesIn(matrix, short_);
    while (lanes_ < 32 && 3 * lanes_ * short_.size() < ofShort) lanes_ *= 2;
    entries_ = ofShort + entriesIn(matrix, long_);
  }

  // Sets their rows of q = A p, and calls after(row, its q, sums).
  template <int Count, class After>
  void multiply(const Sweeps<Scalar, Space>& sweeps, const Scalar* p, Scalar* q,
                SumsFrom<Count> sums, const After& after) const {
    const int count = static_cast<int>(short_.size());
    const int perTile = tileLength / lanes_;
    sweeps.forEachTile("ESR::short rows", sweeps.tilesOf(count, perTile), lanes_, sums,
                       ShortRows<After>{matrix_, short_.data(), count, perTile, p, q, after});
    sweeps.forEachTile("ESR::long rows", static_cast<int>(long_.size()), 1, sums,
                       LongRow<After>{matrix_, long_.data(), p, q, after});
  }

  std::size_t rows() const { return short_.size() + long_.size(); }
  std::size_t bytesRead() const {
    return entries_ * (sizeof(Scalar) + sizeof(int)) + rows() * (sizeof(Offset) + sizeof(int));
  }

  // Public, as nvcc wants kernels to be.
  template <class IsListed>
  static Array<int, Space> select(const Rows matrix, const IsListed isListed, bool isLong) {
    const Kokkos::RangePolicy<Space> all(0, matrix.rows);
    const auto wanted = KOKKOS_LAMBDA(int row) {
      return (matrix.length(row) > longestForLanes) == isLong && isListed(row);
    };
    int count = 0;
    Kokkos::parallel_reduce(
        "ESR::count rows", all, KOKKOS_LAMBDA(int row, int& sum) { sum += wanted(row); }, count);
    const auto list = unsetArray<int, Space>("ESR::listed rows", count);
    if (count == 0) return list;
    Kokkos::parallel_scan(
        "ESR::list rows", all, KOKKOS_LAMBDA(int row, int& place, bool isFinal) {
          if (!wanted(row)) return;
          if (isFinal) list(place) = row;
          ++place;
        });
    return list;
  }

  static std::size_t entriesIn(const Rows matrix, const Array<int, Space>& list) {
    std::size_t entries = 0;
    Kokkos::parallel_reduce(
        "ESR::count entries", Kokkos::RangePolicy<Space>(0, list.size()),
        KOKKOS_LAMBDA(int i, std::size_t& sum) { sum += matrix.length(list(i)); }, entries);
    return entries;
  }

  struct Terms {
    const Rows& matrix;
    Offset start;
    const Scalar* p;

    KOKKOS_FUNCTION void operator()(int i, Scalar& sum) const {
      sum += matrix.values[start + i] * p[matrix.column(start + i)];
    }
  };

  template <class After>
  struct ShortRows {
    Rows matrix;
    const int* list;
    int count;
    int perTile;
    const Scalar* p;
    Scalar* q;
    After after;

    KOKKOS_FUNCTION void operator()(const Team& team, int tile, Scalar* sums) const {
      const int first = tile * perTile;
      const int rows = count - first < perTile ? count - first : perTile;
      Kokkos::parallel_for(Kokkos::TeamThreadRange(team, rows), [&](int i) {
        const int row = list[first + i];
        Scalar sum = 0;
        Kokkos::parallel_reduce(
            Kokkos::ThreadVectorRange(team, static_cast<int>(matrix.length(row))),
            Terms{matrix, matrix.starts[row], p}, sum);
        Kokkos::single(Kokkos::PerThread(team), [&] {
          after(row, sum, sums);
          q[row] = sum;
        });
      });
    }
  };

  template <class After>
  struct LongRow {
    Rows matrix;
    const int* list;
    const Scalar* p;
    Scalar* q;
    After after;

    KOKKOS_FUNCTION void operator()(const Team& team, int tile, Scalar* sums) const {
      const int row = list[tile];
      Scalar sum = 0;
      Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, static_cast<int>(matrix.length(row))),
                              Terms{matrix, matrix.starts[row], p}, sum);
      Kokkos::single(Kokkos::PerTeam(team), [&] {
        after(row, sum, sums);
        q[row] = sum;
      });
    }
  };

 private:
  Rows matrix_{};
  Array<int, Space> short_;
  Array<int, Space> long_;
  int lanes_ = 1;
  std::size_t entries_ = 0;
};

}  // namespace ESR::Kernels::Device
