// Diffusion on a small grid, made awkward in the ways that real systems are, with its solution by a
// direct method. Every rank draws all of it.
#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "Twins.hpp"

namespace ESR::Test {

class Chance {
 public:
  explicit Chance(unsigned long long seed) : engine_(seed) {}
  int below(int count) { return static_cast<int>(engine_() % count); }
  bool oneIn(int count) { return below(count) == 0; }
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11U) * 0x1p-53;
  }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }

 private:
  std::mt19937_64 engine_;
};

// By column and then by point.
using Values = std::vector<std::vector<double>>;

// sign · D Ã D x = sign · D b̃, whose solution is D⁻¹ x̃.
struct DrawnSystem {
  DrawnSystem(Twin method, Chance& chance);

  int points() const { return side * side; }
  int width() const { return static_cast<int>(loads.size()); }
  bool isEvenlyScaled() const { return penalty == 0 && orders == 0; }
  double entry(int row, int column) const;
  double rhs(int point, int column) const { return sign * scale[point] * loads[column][point]; }
  std::string describe() const;

  // Changes b̃ in one row that has no penalty.
  void changeOneLoad(Chance& chance);

  Twin twin;  // It is one that this method can solve.
  int side;
  double sign = 1;
  double penalty = 0;  // on the boundary's diagonal
  double orders = 0;   // of magnitude between the largest row and the smallest
  bool singular = false;
  double drift = 0;  // toward the higher points, which makes it nonsymmetric
  bool indefinite = false;
  std::vector<std::map<int, double>> rows;  // Ã
  std::vector<double> scale;                // D
  Values loads;                             // b̃
  Values solution;                          // x̃, up to a constant if Ã is singular

 private:
  bool isPenalised(int point) const;
  void drawMatrix(Chance& chance);
  void drawLoad(Chance& chance);
  void solveDirectly();
};

}  // namespace ESR::Test
