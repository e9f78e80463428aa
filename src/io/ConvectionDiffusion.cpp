#include "ConvectionDiffusion.hpp"

#include "linalg/Matrices.hpp"

namespace ESR {

Teuchos::RCP<const CrsMatrix> convectionDiffusion(const std::array<int, 3>& sides,
                                                  const Teuchos::RCP<const Map>& map) {
  const std::array<GlobalOrdinal, 3> strides{1, sides[0],
                                             static_cast<GlobalOrdinal>(sides[0]) * sides[1]};
  GlobalRows rows;
  for (const GlobalOrdinal point : globalRowsOf(*map)) {
    std::array<GlobalOrdinal, 3> index{};
    std::array<double, 3> place{};  // from −1/2 to 1/2
    for (int axis = 0; axis < 3; ++axis) {
      index.at(axis) = point / strides.at(axis) % sides.at(axis);
      place.at(axis) = (static_cast<double>(index.at(axis)) + 0.5) / sides.at(axis) - 0.5;
    }
    const std::array<double, 3> wind{0.2 - place[1], 0.1 + place[0], 0.3 + 0.2 * place[2]};
    double diagonal = 0;
    for (int axis = 0; axis < 3; ++axis) {
      for (const int step : {-1, 1}) {
        const double weight = 1 + std::max(0.0, -step * wind.at(axis));
        const GlobalOrdinal neighbour = index.at(axis) + step;
        diagonal += weight;
        if (neighbour >= 0 && neighbour < sides.at(axis))
          rows.add(point + step * strides.at(axis), -weight);
      }
    }
    rows.add(point, diagonal);
    rows.endRow();
  }
  return assemble(map, rows);
}

}  // namespace ESR
