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
  bool isSymmetric() const { return name != "ConvectionDiffusion3D"; }
  int unknownsPerPoint() const { return name.rfind("Elasticity", 0) == 0 ? dimensions() : 1; }

  // As doubles, since they may be too many for any integer.
  double rows() const {
    double rows = unknownsPerPoint();
    for (int axis = 0; axis < dimensions(); ++axis) rows *= sides().at(axis);
    return rows;
  }
  double entries() const {
    const bool box = unknownsPerPoint() > 1 || name == "Star2D" || name == "Brick3D";
    double inBox = unknownsPerPoint() * unknownsPerPoint();
    double inCross = rows();
    for (int axis = 0; axis < dimensions(); ++axis) {
      const double side = sides().at(axis);
      inBox *= 3 * side - 2;
      inCross += 2 * (side - 1) * rows() / side;
    }
    return box ? inBox : inCross;
  }
};

inline std::vector<std::string> galeriProblems() {
  return {"Laplace1D",    "Laplace2D",   "Laplace3D",
          "Star2D",       "Brick3D",     "Elasticity2D",
          "Elasticity3D", "Scattered3D", "ConvectionDiffusion3D"};
}

}  // namespace ESR
