// A stripe of a matrix, in a form that multiplies chunk by chunk. Rows and columns count from the
// stripe's first, and those of other stripes are part of its halo.
#pragma once

#include <memory>
#include <string>

#include "kernels/Chunks.hpp"

namespace ESR::Kernels {

// A larger matrix is prefetched.
constexpr unsigned mostEntriesInCache = 1U << 18U;

template <class Scalar>
class Format {
 public:
  // What a chunk needs of p. Counts are of the stripe's rows, from the first.
  struct Needs {
    int toBegin = 0;  // never less than the chunk's end, or than the chunk before needs
    int toFinish = 0;
    bool halo = false;  // to finish
  };

  explicit Format(int rows) : rows_(rows), chunks_(chunksOf(rows, productChunkLength)) {
    for (const Chunk chunk : chunks_) needs_.push_back({chunk.end});
  }
  virtual ~Format() = default;

  // Together these set the chunk's rows of q = A p. begin() may also write to rows of q up to
  // Needs::toBegin, so the chunks must begin in their order.
  virtual void begin(int chunk, const Scalar* p, Scalar* q) const = 0;
  virtual void finish(int chunk, const Scalar* p, Scalar* q) const = 0;
  virtual std::string name() const = 0;

  int rows() const { return rows_; }
  const std::vector<Chunk>& chunks() const { return chunks_; }
  const Needs& needs(int chunk) const { return needs_[chunk]; }

 protected:
  // In the order of the chunks.
  void beginsWith(int chunk, int rowsOfP) {
    int& needed = needs_[chunk].toBegin;
    needed = std::max({needed, rowsOfP, chunk > 0 ? needs_[chunk - 1].toBegin : 0});
  }

  void finishesWith(int row, int column) {
    Needs& needs = needs_[row / productChunkLength];
    if (column < 0 || column >= rows_) {
      needs.halo = true;
    } else {
      needs.toFinish = std::max(needs.toFinish, column + 1);
    }
  }

 private:
  int rows_;
  std::vector<Chunk> chunks_;
  std::vector<Needs> needs_;
};

// All of a rank's rows, stripe after stripe.
template <class Scalar>
using Formats = std::vector<std::shared_ptr<const Format<Scalar>>>;

}  // namespace ESR::Kernels
