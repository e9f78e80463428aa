// Symmetric positive definite matrices on grids, with a drawn coefficient for each entry.
#pragma once

#include <string>
#include <vector>

namespace ESR::Kernels::Bench {

struct Problem {
  enum class Numbering { ByTheGrid, ShuffledNearby, Shuffled };

  std::string name;
  int side;
  int neighbours;  // 6 or 26
  int unknowns;    // at each node
  Numbering numbering = Numbering::ByTheGrid;
  double shareOfLinks = 1;
};

// With the 32-bit offsets that cuSPARSE is fastest with.
struct HostSystem {
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> values;
  std::vector<double> inverseDiagonal;
  std::vector<double> b;
};

std::vector<Problem> standardProblems();
HostSystem systemOf(const Problem& problem);

}  // namespace ESR::Kernels::Bench
