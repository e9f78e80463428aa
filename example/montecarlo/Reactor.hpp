// The cross-section lookups of a Monte Carlo transport code, on made-up nuclear data.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

constexpr int interactions = 5;
using CrossSections = std::array<double, interactions>;

// SplitMix64's finaliser.
inline std::uint64_t mix(std::uint64_t word) {
  word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  word = (word ^ (word >> 27U)) * 0x94d049bb133111ebULL;
  return word ^ (word >> 31U);
}

// In [0, 1). It depends on its counter alone, so a resumed run needs no state of a generator.
inline double randomNumber(std::uint64_t counter) {
  return static_cast<double>(mix((counter + 1) * 0x9e3779b97f4a7c15ULL) >> 11U) * 0x1.0p-53;
}

struct Tallies {
  std::uint64_t lookups = 0;
  std::array<std::uint64_t, interactions> counts{};
  CrossSections sums{};
};

class Reactor {
 public:
  // Each nuclide has cross sections at so many energies.
  explicit Reactor(int points)
      : points_(points), grid_(static_cast<std::size_t>(nuclides) * points) {
    std::uint64_t counter = std::uint64_t{1} << 63U;  // beyond those of the lookups
    for (Point& point : grid_) {
      point.energy = randomNumber(counter++);
      for (double& section : point.sections) section = randomNumber(counter++);
      energies_.push_back(point.energy);
    }
    std::sort(energies_.begin(), energies_.end());
    for (auto first = grid_.begin(); first != grid_.end(); first += points) {
      std::sort(first, first + points,
                [](const Point& a, const Point& b) { return a.energy < b.energy; });
      first->energy = 0;
      (first + points - 1)->energy = 1;
    }
    std::array<int, nuclides> below{};
    below_.reserve(energies_.size());
    for (const double energy : energies_) {
      for (int nuclide = 0; nuclide < nuclides; ++nuclide) {
        while (pointOf(nuclide, below[nuclide] + 1).energy <= energy) ++below[nuclide];
      }
      below_.push_back(below);
    }
    for (const int count : {34, 5, 4, 4, 27, 21, 21, 21, 21, 21, 9, 9}) {
      materials_.emplace_back(count);
      for (Ingredient& ingredient : materials_.back())
        ingredient = {static_cast<int>(nuclides * randomNumber(counter++)),
                      randomNumber(counter++)};
    }
  }

  // Makes the next lookup.
  void lookUp(Tallies& tallies) const {
    const std::uint64_t counter = 3 * tallies.lookups++;
    const double energy = randomNumber(counter);
    const auto material = static_cast<std::size_t>(randomNumber(counter + 1) * materials_.size());
    const auto after = std::upper_bound(energies_.begin() + 1, energies_.end(), energy);
    const std::array<int, nuclides>& below = below_[after - energies_.begin() - 1];
    CrossSections total{};
    for (const auto& [nuclide, density] : materials_[material]) {
      const Point& low = pointOf(nuclide, below[nuclide]);
      const Point& high = pointOf(nuclide, below[nuclide] + 1);
      const double weight = (energy - low.energy) / (high.energy - low.energy);
      for (int k = 0; k < interactions; ++k)
        total[k] += density * (low.sections[k] + weight * (high.sections[k] - low.sections[k]));
    }
    for (int k = 0; k < interactions; ++k) tallies.sums[k] += total[k];
    // One interaction happens, with a chance that goes by its cross section.
    std::partial_sum(total.begin(), total.end(), total.begin());
    const double draw = randomNumber(counter + 2) * total.back();
    ++tallies.counts[std::upper_bound(total.begin(), total.end() - 1, draw) - total.begin()];
  }

 private:
  static constexpr int nuclides = 68;

  struct Point {
    double energy;
    CrossSections sections;
  };
  struct Ingredient {
    int nuclide;
    double density;
  };

  const Point& pointOf(int nuclide, int index) const {
    return grid_[static_cast<std::size_t>(nuclide) * points_ + index];
  }

  int points_;
  std::vector<Point> grid_;
  // The energies of all nuclides, and for each the last point of each nuclide that is not above it.
  std::vector<double> energies_;
  std::vector<std::array<int, nuclides>> below_;
  std::vector<std::vector<Ingredient>> materials_;
};
