#pragma once

#include <array>
#include <string>
#include <vector>

namespace ESR {

struct GaleriGrid {
  std::string name;
  int nx = 20;
  int ny = 0;  // 0 for as many as nx
  int nz = 0;

  std::array<int, 3> sides() const { return {nx, ny == 0 ? nx : ny, nz == 0 ? nx : nz}; }
  int dimensions() const { return name[name.size() - 2] - '0'; }
  int unknownsPerPoint() const { return name.rfind("Elasticity", 0) == 0 ? dimensions() : 1; }
};

inline std::vector<std::string> galeriProblems() {
  return {"Laplace1D", "Laplace2D",    "Laplace3D",    "Star2D",
          "Brick3D",   "Elasticity2D", "Elasticity3D", "Scattered3D"};
}

}  // namespace ESR
