// The product that needs no copy of the matrix.
#pragma once

#include <cstdlib>

#include "kernels/CompressedRows.hpp"
#include "kernels/Format.hpp"

namespace ESR::Kernels {

// A chunk begins with the rows that need no halo.
template <class Scalar, class Offset>
class RowsInPlace final : public Format<Scalar> {
 public:
  explicit RowsInPlace(const CompressedRows<Scalar, Offset>& matrix)
      : Format<Scalar>(matrix.rows), matrix_(matrix) {
    for (const Chunk chunk : this->chunks()) {
      const int index = static_cast<int>(runs_.size());
      Runs& runs = runs_.emplace_back();
      int farthest = 0;
      withWidestVectors([&] { farthest = lastColumnIn(chunk); });
      int outerRows = 0;
      if (farthest < matrix.rows) {
        runs.inner = {chunk};
      } else {
        farthest = 0;
        for (int row = chunk.first; row < chunk.end; ++row) {
          const int last = lastColumnIn({row, row + 1});
          append(last < matrix.rows ? runs.inner : runs.outer, row);
          outerRows += last >= matrix.rows;
          if (last < matrix.rows) farthest = std::max(farthest, last);
        }
      }
      // Short runs cost more than their overlap gains.
      if (runs.outer.size() > productChunkLength / 16 ||
          4 * outerRows > 3 * (chunk.end - chunk.first))
        runs = {{}, {chunk}};
      runs.scattered = isScattered(chunk);
      this->beginsWith(index, runs.inner.empty() ? 0 : farthest + 1);
      for (const Chunk run : runs.outer) noteNeedsOf(run);
    }
  }

  void begin(int chunk, const Scalar* p, Scalar* q) const override {
    for (const Chunk run : runs_[chunk].inner) multiply(run, runs_[chunk].scattered, p, q);
  }
  void finish(int chunk, const Scalar* p, Scalar* q) const override {
    for (const Chunk run : runs_[chunk].outer) multiply(run, runs_[chunk].scattered, p, q);
  }
  std::string name() const override { return "rows in place"; }

 private:
  enum class Fetch { Nothing, Matrix, MatrixPastTheCache, ThatAndInput };  // ahead of time
  static constexpr Offset ahead = 128;                                     // entries

  struct Runs {
    std::vector<Chunk> inner;
    std::vector<Chunk> outer;
    bool scattered = false;
  };

  static void append(std::vector<Chunk>& runs, int row) {
    if (runs.empty() || runs.back().end != row) runs.push_back({row, row});
    ++runs.back().end;
  }

  // `rows` if any is the halo's.
  int lastColumnIn(Chunk run) const {
    unsigned last = 0;
    for (Offset entry = matrix_.starts[run.first]; entry < matrix_.starts[run.end]; ++entry)
      last = std::max(last, static_cast<unsigned>(matrix_.column(entry)));
    return static_cast<int>(std::min(last, static_cast<unsigned>(matrix_.rows)));
  }

  void noteNeedsOf(Chunk run) {
    int farthest = 0;
    for (Offset entry = matrix_.starts[run.first]; entry < matrix_.starts[run.end]; ++entry) {
      const int column = matrix_.column(entry);
      farthest = std::max(farthest, matrix_.isOwn(column) ? column : 0);
    }
    this->finishesWith(run.first, farthest);
    this->finishesWith(run.first, matrix_.rows);
  }

  // Whether rows mostly read other parts of p than the row before them.
  bool isScattered(Chunk chunk) const {
    constexpr int near = 4096;
    const auto middleOf = [&](int row) {
      return matrix_.column((matrix_.starts[row] + matrix_.starts[row + 1]) / 2);
    };
    int balance = 0;
    for (int row = chunk.first + 1; row < chunk.end; row += 32) {
      if (matrix_.starts[row] < matrix_.starts[row + 1])
        balance += std::abs(middleOf(row) - middleOf(row - 1)) > near ? 1 : -1;
    }
    return balance > 0;
  }

  void multiply(Chunk run, bool scattered, const Scalar* p, Scalar* q) const {
    p -= matrix_.firstColumn;
    if (matrix_.entries() <= mostEntriesInCache ||
        matrix_.starts[run.end] + ahead >= matrix_.starts[matrix_.rows])
      return multiply<Fetch::Nothing>(run, p, q);
    if (!readsPastTheCache()) return multiply<Fetch::Matrix>(run, p, q);
    scattered ? multiply<Fetch::ThatAndInput>(run, p, q)
              : multiply<Fetch::MatrixPastTheCache>(run, p, q);
  }

  template <Fetch Fetched>
  void multiply(Chunk run, const Scalar* p, Scalar* __restrict q) const {
    const Offset* const starts = matrix_.starts;
    const int* const columns = matrix_.storedColumns;
    const Scalar* const values = matrix_.values;
    const auto term = [=](std::size_t entry) {
      if (Fetched == Fetch::ThatAndInput) __builtin_prefetch(p + columns[entry + ahead / 4]);
      return values[entry] * p[columns[entry]];
    };
    std::size_t entry = starts[run.first];
    for (int row = run.first; row < run.end; ++row) {
      const std::size_t end = starts[row + 1];
      if (Fetched != Fetch::Nothing) {
        prefetchMatrix(values + entry + ahead, Fetched != Fetch::Matrix);
        prefetchMatrix(columns + entry + ahead, Fetched != Fetch::Matrix);
      }
      // Two sums, so that an addition need not wait for the one before.
      Scalar even = 0;
      Scalar odd = 0;
      for (; entry + 4 <= end; entry += 4) {
        even += term(entry) + term(entry + 2);
        odd += term(entry + 1) + term(entry + 3);
      }
      if (entry + 2 <= end) {
        even += term(entry);
        odd += term(entry + 1);
        entry += 2;
      }
      if (entry < end) even += term(entry);
      entry = end;
      q[row] = even + odd;
    }
  }

  CompressedRows<Scalar, Offset> matrix_;
  std::vector<Runs> runs_;
};

}  // namespace ESR::Kernels
