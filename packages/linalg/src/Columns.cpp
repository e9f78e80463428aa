#include "linalg/Columns.hpp"

#include <array>
#include <numeric>

namespace ESR {

double dotOf(const double* a, const double* b, RowRun rows) {
  // Several vectors of partial sums, so that an addition need not wait for the one before.
  constexpr int lanes = 8;
  std::array<double, lanes> sums{};
  int i = rows.first;
  for (; i + lanes <= rows.end(); i += lanes) {
    for (int lane = 0; lane < lanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < rows.end(); ++i) sums[0] += a[i] * b[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

PerColumn localDots(const Columns& a, const Columns& b, int rows) {
  PerColumn dots(widthOf(a));
  const auto dotChunk = [&](RowRun chunk, double* partial) {
    for (int c = 0; c < widthOf(a); ++c) partial[c] = dotOf(columnOf(a, c), columnOf(b, c), chunk);
  };
  sumOverChunks("ESR::dot", chunksOf({{0, rows}}), dots.data(), dots.size(), dotChunk);
  return dots;
}

}  // namespace ESR
