// MueLu from the parameter list, and its coordinates and null space in a form that moves with the
// rows: side by side, and a node's coordinates repeated for each of its rows.
#pragma once

#include <memory>

#include "linalg/Columns.hpp"
#include "solver/MueLu.hpp"

namespace ESR::ESR_INSTANCE {

struct GeometryShape {
  int rowsPerNode = 1;
  int dimensions = 0;
  int modes = 0;

  int width() const { return dimensions + modes; }
};

int rowsPerNodeIn(const Teuchos::ParameterList& parameters);

// Takes it out of the list's "user data". Throws InvalidInput for other types than Tpetra's.
Geometry takeGeometry(Teuchos::ParameterList& parameters);

// Throws InvalidInput on this rank, without communicating.
void validateMultigrid(const Teuchos::ParameterList& parameters, const Geometry& geometry,
                       const Map& map, int rowBlockSize);

// Collective.
Teuchos::RCP<const Operator> buildMultigrid(const Teuchos::ParameterList& given,
                                            const Geometry& geometry,
                                            const Teuchos::RCP<const CrsMatrix>& matrix);

GeometryShape shapeOf(const Geometry& geometry, int rowsPerNode);
// Null if there is no geometry.
std::shared_ptr<const OwnedColumns> toRows(const Geometry& geometry, const GeometryShape& shape,
                                           int rows);
// Collective.
Geometry fromRows(const Columns& rowData, const GeometryShape& shape,
                  const Teuchos::RCP<const Map>& map);

}  // namespace ESR::ESR_INSTANCE
