// The product with a matrix as Tpetra stores it.
#pragma once

#include "kernels/Chunks.hpp"

namespace ESR::Kernels {

// Something else owns them. Columns from `rows` on are the halo's.
template <class Scalar, class Offset>
struct CompressedRows {
  int rows;
  const Offset* starts;
  const int* columns;
  const Scalar* values;
};

// q = A p in the rows of `chunks`, and adds their pᵀq to `dots`, in one pass.
template <class Space, class Scalar, class Offset>
void multiply(const CompressedRows<Scalar, Offset>& matrix, const std::vector<Chunk>& chunks,
              const ColumnsOf<Scalar>& p, const ColumnsOf<Scalar>& q, Scalar* dots) {
  forEachChunk<Space>("ESR::multiply", chunks, widthOf(p), dots, 1,
                      [&](Chunk chunk, int c, Scalar* sum) {
                        const auto [rows, starts, columns, values] = matrix;
                        constexpr std::size_t ahead = 128;
                        // The matrix is read once, and must not push p out of the cache.
                        const std::size_t prefetched = widthOf(p) == 1 ? starts[rows] : 0;
                        const Scalar* input = columnOf(p, c);
                        Scalar* __restrict output = columnOf(q, c);
                        Scalar dot = 0;
                        std::size_t entry = starts[chunk.first];
                        for (int row = chunk.first; row < chunk.end; ++row) {
                          const std::size_t end = starts[row + 1];
                          if (entry + ahead < prefetched) {
                            __builtin_prefetch(values + entry + ahead, 0, 0);
                            __builtin_prefetch(columns + entry + ahead, 0, 0);
                          }
                          // Two sums, so that an addition need not wait for the one before.
                          Scalar even = 0;
                          Scalar odd = 0;
                          for (; entry + 1 < end; entry += 2) {
                            even += values[entry] * input[columns[entry]];
                            odd += values[entry + 1] * input[columns[entry + 1]];
                          }
                          if (entry < end) even += values[entry] * input[columns[entry]];
                          entry = end;
                          output[row] = even + odd;
                          dot += input[row] * (even + odd);
                        }
                        *sum += dot;
                      });
}

}  // namespace ESR::Kernels
