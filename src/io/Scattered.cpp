#include "Scattered.hpp"

#include <cmath>

#include "comm/Hash.hpp"
#include "linalg/Matrices.hpp"
#include "storage/BlockPartition.hpp"

namespace ESR {

Teuchos::RCP<const CrsMatrix> scatteredDiffusion(const std::array<int, 3>& sides,
                                                 const Teuchos::RCP<const Map>& map) {
  const auto points = static_cast<GlobalOrdinal>(map->getGlobalNumElements());
  const auto rowOf = [&](GlobalOrdinal point) {
    return static_cast<GlobalOrdinal>(shuffled(point, points));
  };
  std::vector<GlobalOrdinal> pointOfRow(localRows(*map));
  for (GlobalOrdinal point = 0; point < points; ++point) {
    const int row = map->getLocalElement(rowOf(point));
    if (row >= 0) pointOfRow[row] = point;
  }

  GlobalRows rows;
  for (const GlobalOrdinal point : pointOfRow) {
    double diagonal = 0;
    GlobalOrdinal stride = 1;
    for (int axis = 0; axis < 3; stride *= sides.at(axis++)) {
      for (const int step : {-1, 1}) {
        const GlobalOrdinal neighbour = point + step * stride;
        const GlobalOrdinal place = point / stride % sides.at(axis) + step;
        const double weight = std::pow(10, unitNoise(3 * std::min(point, neighbour) + axis));
        diagonal += weight;
        if (place >= 0 && place < sides.at(axis)) rows.add(rowOf(neighbour), -weight);
      }
    }
    rows.add(rowOf(point), diagonal);
    rows.endRow();
  }
  return assemble(map, rows);
}

}  // namespace ESR
