#include "Problems.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <random>

namespace ESR::Kernels::Bench {
namespace {

// From 0 to 1, and the same for both orders.
double drawFor(int one, int other) {
  std::uint64_t bits =
      static_cast<std::uint64_t>(std::min(one, other)) << 32U | std::max(one, other);
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 29U) * 0x9e3779b97f4a7c15U;
  return static_cast<double>(bits >> 11U) * 0x1p-53;
}

std::vector<int> nodeOfEachPoint(const Problem& problem) {
  const int points = problem.side * problem.side * problem.side;
  std::vector<int> nodes(points);
  std::iota(nodes.begin(), nodes.end(), 0);
  if (problem.numbering == Problem::Numbering::ByTheGrid) return nodes;
  const int window = problem.numbering == Problem::Numbering::Shuffled ? points : 64;
  std::mt19937 random(1);
  for (int first = 0; first < points; first += window)
    std::shuffle(nodes.begin() + first, nodes.begin() + std::min(points, first + window), random);
  return nodes;
}

// The point's own node is among them.
void findLinkedNodes(const Problem& problem, const std::vector<int>& nodeOf, int point,
                     std::vector<int>& linked) {
  const int side = problem.side;
  const auto isInside = [&](int place) { return place >= 0 && place < side; };
  linked.clear();
  for (int k = 0; k < 27; ++k) {
    const int x = k % 3 - 1;
    const int y = k / 3 % 3 - 1;
    const int z = k / 9 - 1;
    if (problem.neighbours == 6 && std::abs(x) + std::abs(y) + std::abs(z) > 1) continue;
    const int other = point + x + side * (y + side * z);
    if (isInside(point % side + x) && isInside(point / side % side + y) &&
        isInside(point / side / side + z) &&
        (other == point || drawFor(point, other) < problem.shareOfLinks))
      linked.push_back(nodeOf[other]);
  }
  std::sort(linked.begin(), linked.end());
}

void addRow(int row, const std::vector<int>& linked, int unknowns, HostSystem& system) {
  double diagonal = 1e-4;
  std::size_t placeOfDiagonal = 0;
  for (const int node : linked) {
    for (int column = node * unknowns; column < (node + 1) * unknowns; ++column) {
      if (column == row) placeOfDiagonal = system.values.size();
      const double weight = column == row ? 0 : 0.5 + drawFor(row, column);
      system.columns.push_back(column);
      system.values.push_back(-weight);
      diagonal += weight;
    }
  }
  system.values[placeOfDiagonal] = diagonal;
  system.starts.push_back(static_cast<int>(system.values.size()));
  system.inverseDiagonal.push_back(1 / diagonal);
  system.b.push_back(drawFor(row, row));
}

}  // namespace

std::vector<Problem> standardProblems() {
  return {{"7 points", 250, 6, 1},
          {"27 points", 180, 26, 1},
          {"27 points, 3 unknowns", 90, 26, 3},
          {"irregular", 200, 26, 1, Problem::Numbering::ShuffledNearby, 0.55},
          {"scattered", 200, 6, 1, Problem::Numbering::Shuffled},
          {"7 points, in the cache", 70, 6, 1}};
}

HostSystem systemOf(const Problem& problem) {
  const std::vector<int> nodeOf = nodeOfEachPoint(problem);
  std::vector<int> pointOf(nodeOf.size());
  for (std::size_t point = 0; point < nodeOf.size(); ++point)
    pointOf[nodeOf[point]] = static_cast<int>(point);
  HostSystem system;
  std::vector<int> linked;
  for (const int point : pointOf) {
    findLinkedNodes(problem, nodeOf, point, linked);
    for (int i = 0; i < problem.unknowns; ++i)
      addRow(nodeOf[point] * problem.unknowns + i, linked, problem.unknowns, system);
  }
  return system;
}

}  // namespace ESR::Kernels::Bench
