// The physics of the heat example, which knows nothing of failures.
//
// ∂u/∂t = ∇·((1 + u²) ∇u) + f on the unit square, with u = 0 round it, by backward Euler.
#pragma once

#include <ESR_TpetraTypes.hpp>
#include <Tpetra_Import.hpp>
#include <set>

using Vector = Tpetra::Vector<double>;
using Point = ESR::GlobalOrdinal;

// What goes with one partition of the grid.
class Plate {
 public:
  static constexpr Point side = 64;

  explicit Plate(const Teuchos::RCP<const ESR::Map>& map)
      : map_(map), import_(map, withNeighbours(*map)) {}

  // The system for the step that begins at `before`, with the conductivity of `guess`.
  std::pair<Teuchos::RCP<ESR::CrsMatrix>, Teuchos::RCP<Vector>> assemble(
      const Vector& before, const Vector& guess) const {
    constexpr double timeStep = 0.002;
    constexpr double coupling = timeStep * side * side;
    Vector around(import_.getTargetMap());
    around.doImport(guess, import_, Tpetra::INSERT);
    const auto u = around.getData();
    const auto at = [&](Point point) {
      return point < 0 ? 0 : u[around.getMap()->getLocalElement(point)];
    };

    const auto matrix = Teuchos::rcp(new ESR::CrsMatrix(map_, 5));
    const auto rhs = Teuchos::rcp(new Vector(before, Teuchos::Copy));
    for (int row = 0; row <= map_->getMaxLocalIndex(); ++row) {
      const Point point = map_->getGlobalElement(row);
      double diagonal = 1;
      for (const Point neighbour : neighboursOf(point)) {
        const double between = (at(point) + at(neighbour)) / 2;
        const double value = -coupling * (1 + between * between);
        diagonal -= value;
        if (neighbour >= 0) matrix->insertGlobalValues(point, 1, &value, &neighbour);
      }
      matrix->insertGlobalValues(point, 1, &diagonal, &point);
      const bool heated = point % side < side / 2 && point / side < side / 3;
      if (heated) rhs->sumIntoLocalValue(row, 100 * timeStep, false);
    }
    matrix->fillComplete();
    return {matrix, rhs};
  }

 private:
  // -1 beyond the edge.
  static std::array<Point, 4> neighboursOf(Point point) {
    const Point x = point % side;
    const Point y = point / side;
    return {x > 0 ? point - 1 : -1, x + 1 < side ? point + 1 : -1, y > 0 ? point - side : -1,
            y + 1 < side ? point + side : -1};
  }

  static Teuchos::RCP<const ESR::Map> withNeighbours(const ESR::Map& map) {
    std::set<Point> points;
    for (int row = 0; row <= map.getMaxLocalIndex(); ++row) {
      points.insert(map.getGlobalElement(row));
      for (const Point neighbour : neighboursOf(map.getGlobalElement(row)))
        points.insert(neighbour);
    }
    const std::vector<Point> list(points.lower_bound(0), points.end());
    return Teuchos::rcp(new ESR::Map(Teuchos::OrdinalTraits<Tpetra::global_size_t>::invalid(),
                                     Teuchos::ArrayView<const Point>(list), 0, map.getComm()));
  }

  Teuchos::RCP<const ESR::Map> map_;
  Tpetra::Import<> import_;
};
