#include "DrawnSystem.hpp"

#include <Teuchos_LAPACK.hpp>
#include <cmath>
#include <numeric>
#include <sstream>

namespace ESR::Test {

DrawnSystem::DrawnSystem(Twin method, Chance& chance) : twin(method), side(8 + chance.below(11)) {
  if (chance.oneIn(6)) sign = -1;
  if (chance.oneIn(3)) penalty = chance.among({1e12, 1e20, 1e30});
  if (chance.oneIn(3)) orders = chance.among({10.0, 30.0, 60.0});
  singular = penalty == 0 && chance.oneIn(5) && twin != Twin::FixedPoint;
  if (twin == Twin::Minres) {
    sign = 1;
    indefinite = !singular && chance.oneIn(2);
  } else if (twin != Twin::Cg && !singular) {
    drift = chance.among({0.0, 0.1, 0.5});
  }
  drawMatrix(chance);

  // Units that change from row to row, or once in the middle.
  const bool inTwoParts = chance.oneIn(2);
  for (int point = 0; point < points(); ++point) {
    const double share = inTwoParts ? (2 * point < points() ? -1 : 1) : chance.between(-1, 1);
    scale.push_back(std::pow(10, share * orders / 4));
  }
  for (int columns = chance.among({1, 1, 1, 2, 3}); columns > 0; --columns) drawLoad(chance);
  solveDirectly();
}

bool DrawnSystem::isPenalised(int point) const {
  return penalty > 0 && (point % side % (side - 1) == 0 || point / side % (side - 1) == 0);
}

void DrawnSystem::drawMatrix(Chance& chance) {
  rows.resize(points());
  double mass = singular ? 0 : chance.among({0.01, 0.1, 2.0});
  if (twin == Twin::FixedPoint) mass = std::max(mass, 0.5);
  if (indefinite) mass = -0.3;
  for (int point = 0; point < points(); ++point) {
    rows[point][point] += mass;
    for (const int other : {point + 1, point + side}) {
      if (other >= points() || (other == point + 1 && other % side == 0)) continue;
      const double weight = chance.between(0.5, 1.5);
      rows[point][point] -= rows[point][other] = -weight * (1 - drift);
      rows[other][other] -= rows[other][point] = -weight * (1 + drift);
    }
    if (isPenalised(point)) rows[point][point] = penalty;
  }
}

void DrawnSystem::drawLoad(Chance& chance) {
  std::vector<double>& load = loads.emplace_back(points());
  const bool pointLoad = chance.oneIn(4);
  for (double& value : load) value = pointLoad ? 0 : chance.between(-0.5, 1);
  load[side * (side / 2) + side / 2] = 1;
  const double mean = std::accumulate(load.begin(), load.end(), 0.0) / points();
  const double boundary = chance.among({0.0, 1.0, 1.0});
  for (int point = 0; point < points(); ++point) {
    if (singular) load[point] -= mean;
    if (isPenalised(point)) load[point] = penalty * boundary * chance.between(0.5, 1.5);
  }
}

void DrawnSystem::changeOneLoad(Chance& chance) {
  const int point = (1 + chance.below(side - 2)) * side + 1 + chance.below(side - 3);
  // The sum stays, as a singular system needs.
  loads[0][point] += 3;
  loads[0][point + 1] -= 3;
  solveDirectly();
}

// By an LU factorisation. A singular system has its last point tied to zero.
void DrawnSystem::solveDirectly() {
  const int n = points();
  std::vector<double> factors(static_cast<std::size_t>(n) * n);
  for (int row = 0; row < n; ++row) {
    for (const auto& [column, value] : rows[row]) factors[column * n + row] = value;
  }
  if (singular) factors.back() += 1;
  const Teuchos::LAPACK<int, double> lapack;
  std::vector<int> pivots(n);
  int failed = 0;
  lapack.GETRF(n, n, factors.data(), n, pivots.data(), &failed);
  if (failed != 0) throw std::logic_error("the drawn matrix is singular");
  solution = loads;
  for (std::vector<double>& column : solution)
    lapack.GETRS('N', n, 1, factors.data(), n, pivots.data(), column.data(), n, &failed);
}

double DrawnSystem::entry(int row, int column) const {
  return sign * rows[row].at(column) * (scale[row] * scale[column]);
}

std::string DrawnSystem::describe() const {
  std::ostringstream text;
  text << points() << " rows, " << width() << " columns, sign " << sign << ", penalty " << penalty
       << ", " << orders << " orders" << (singular ? ", singular" : "")
       << (indefinite ? ", indefinite" : "") << ", drift " << drift;
  return text.str();
}

}  // namespace ESR::Test
