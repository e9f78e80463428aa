#include "Panels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "Panel.hpp"
#include "comm/Hash.hpp"
#include "storage/PoolFormat.hpp"

extern "C" void dgemm_(const char* transposeA, const char* transposeB, const int* rows,
                       const int* columns, const int* inner, const double* alpha, const double* a,
                       const int* leadingA, const double* b, const int* leadingB,
                       const double* beta, double* c, const int* leadingC, std::size_t,
                       std::size_t);

namespace ESR::Dense {
namespace {

int quotientRoundedUp(std::int64_t dividend, std::int64_t divisor) {
  return static_cast<int>((dividend + divisor - 1) / divisor);
}

// Panels are about square: dgemm copies a panel's rows of A and columns of B, and those are then
// fewest.
struct Grid {
  explicit Grid(const ProductShape& shape) {
    const int panels = quotientRoundedUp(shape.inner, shape.rank);
    const double even = std::sqrt(static_cast<double>(panels) * shape.rows / shape.columns);
    const int wantedDown = static_cast<int>(
        std::clamp<double>(std::max(std::floor(even), 1.0 * panels / shape.columns), 1, panels));
    // Whole cache lines, so that one that is lost tears one panel.
    height = static_cast<int>(std::min<std::int64_t>(
        shape.rows, std::int64_t{8} * quotientRoundedUp(shape.rows, std::int64_t{8} * wantedDown)));
    down = quotientRoundedUp(shape.rows, height);
    width = quotientRoundedUp(shape.columns, quotientRoundedUp(panels, down));
    across = quotientRoundedUp(shape.columns, width);
    checksumsOfEach = PoolFormat::aligned(Panel::checksumCount(height, width) * 8) / 8;
  }

  int height;
  int width;
  int down;
  int across;
  std::size_t checksumsOfEach;
};

void addTo(PoolFormat::Checksum& checksum, Matrix matrix, int rows, int columns) {
  for (std::size_t column = 0; column < static_cast<std::size_t>(columns); ++column) {
    checksum.add({reinterpret_cast<const std::byte*>(matrix.entries + column * matrix.leading),
                  rows * sizeof(double)});
  }
}

std::uint64_t signatureOf(const ProductShape& shape, Matrix a, Matrix b) {
  PoolFormat::Checksum checksum;
  checksum.add(PoolFormat::bytesOf(shape));
  addTo(checksum, a, shape.rows, shape.inner);
  addTo(checksum, b, shape.inner, shape.columns);
  return checksum.value();
}

// Calls use(first, count) for each run of consecutive numbers.
template <class Use>
void forEachRun(const std::vector<int>& numbers, const Use& use) {
  for (std::size_t first = 0, end = 1; first < numbers.size(); first = end++) {
    while (end < numbers.size() && numbers[end] == numbers[end - 1] + 1) ++end;
    use(numbers[first], static_cast<int>(end - first));
  }
}

std::vector<int> columnsToCompute(Panel& panel, int columns, ProductReport& report) {
  std::vector<int> wrong(columns);
  if (!panel.hasChecksums()) {
    std::iota(wrong.begin(), wrong.end(), 0);
    return wrong;
  }
  wrong = panel.wrongColumns();
  ++(wrong.empty() ? report.wholePanels : report.tornPanels);
  if (!wrong.empty()) report.correctedEntries += panel.correct(wrong);
  return wrong;
}

}  // namespace

std::size_t checksumCount(const ProductShape& shape) {
  const Grid grid(shape);
  return grid.checksumsOfEach * grid.down * grid.across;
}

ProductReport multiplyInPanels(const ProductShape& shape, Matrix a, Matrix b,
                               const ProductMemory& memory) {
  const Grid grid(shape);
  const std::uint64_t signature = signatureOf(shape, a, b);
  ProductReport report{grid.down * grid.across};
  for (int index = 0; index < report.panels; ++index) {
    const int top = index % grid.down * grid.height;
    const int left = index / grid.down * grid.width;
    const int rows = std::min(grid.height, shape.rows - top);
    const int columns = std::min(grid.width, shape.columns - left);
    const auto entriesFrom = [&](std::size_t column) {
      return memory.result + (left + column) * shape.rows + top;
    };
    std::uint64_t* checksums = memory.checksums + index * grid.checksumsOfEach;
    Panel panel(entriesFrom(0), shape.rows, rows, columns, checksums, scramble(signature + index));

    const std::vector<int> wrong = columnsToCompute(panel, columns, report);
    if (wrong.empty()) continue;
    forEachRun(wrong, [&](std::size_t first, int count) {
      const double one = 1;
      const double zero = 0;
      dgemm_("N", "N", &rows, &count, &shape.inner, &one, a.entries + top, &a.leading,
             b.entries + (left + first) * b.leading, &b.leading, &zero, entriesFrom(first),
             &shape.rows, 1, 1);
    });
    report.computedEntries += wrong.size() * rows;
    panel.writeChecksums();
    memory.flush(checksums, Panel::checksumCount(rows, columns) * sizeof(std::uint64_t));
  }
  return report;
}

}  // namespace ESR::Dense
