#include "Galeri.hpp"

#ifdef ESR_HAVE_GALERI
#include <Galeri_XpetraProblemFactory.hpp>
#endif

#include "ConvectionDiffusion.hpp"
#include "ESR_Errors.hpp"
#include "Scattered.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

#ifdef ESR_HAVE_GALERI

// Galeri assembles elasticity by boxes of points, so a rank must own a box: here, whole layers.
Teuchos::RCP<const Map> layersOf(long long layers, long long rowsInLayer,
                                 const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  GlobalOrdinal first = 0;
  GlobalOrdinal end = 0;
  Galeri::Xpetra::Utils::getSubdomainData<GlobalOrdinal>(layers, comm->getSize(), comm->getRank(),
                                                         first, end);
  return Teuchos::rcp(new Map(layers * rowsInLayer, (end - first) * rowsInLayer, 0, comm));
}

Teuchos::RCP<const CrsMatrix> askGaleri(const GaleriGrid& grid,
                                        const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  const std::array<const char*, 3> pointNames{"nx", "ny", "nz"};
  const std::array<const char*, 3> rankNames{"mx", "my", "mz"};

  const bool elasticity = grid.unknownsPerPoint() > 1;
  Teuchos::ParameterList list;
  GlobalOrdinal layers = 0;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    layers = grid.sides().at(axis);
    const bool last = axis + 1 == grid.dimensions();
    list.set(pointNames.at(axis), layers);
    list.set(rankNames.at(axis), static_cast<GlobalOrdinal>(last ? comm->getSize() : 1));
    if (elasticity && layers <= (last ? comm->getSize() : 1)) {
      throw InvalidInput(
          grid.name +
          " needs at least 2 points along each axis, and more than there are ranks along the last");
    }
  }

  const auto total = static_cast<long long>(grid.rows());
  const Teuchos::RCP<const Map> map = elasticity ? layersOf(layers, total / layers, comm)
                                                 : Teuchos::rcp(new const Map(total, 0, comm));
  return Galeri::Xpetra::BuildProblem<Scalar, LocalOrdinal, GlobalOrdinal, Map, CrsMatrix,
                                      MultiVector>(grid.name, map, list)
      ->BuildMatrix();
}

#else

Teuchos::RCP<const CrsMatrix> askGaleri(const GaleriGrid& grid,
                                        const Teuchos::RCP<const Teuchos::Comm<int>>& /*comm*/) {
  throw InvalidInput(grid.name +
                     " is Galeri's, and this ESR was built without Galeri. Use --matrix=FILE or "
                     "--galeri=Scattered3D");
}

#endif

}  // namespace

Teuchos::RCP<const CrsMatrix> generateMatrix(const GaleriGrid& grid,
                                             const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  if (grid.name != "Scattered3D" && grid.isSymmetric()) return askGaleri(grid, comm);
  const auto map = Teuchos::rcp(new const Map(static_cast<long long>(grid.rows()), 0, comm));
  return grid.isSymmetric() ? scatteredDiffusion(grid.sides(), map)
                            : convectionDiffusion(grid.sides(), map);
}

Teuchos::RCP<MultiVector> rigidBodyModes(const GaleriGrid& grid,
                                         const Teuchos::RCP<const Map>& map) {
  const int axes = grid.dimensions();
  const std::array sides = grid.sides();
  const OwnedColumns modes(localRows(*map), axes * (axes + 1) / 2);
  setZero(*modes);
  for (int row = 0; row < localRows(*map); ++row) {
    const auto direction = static_cast<int>(map->getGlobalElement(row) % axes);
    std::array<double, 3> place{};
    GlobalOrdinal point = map->getGlobalElement(row) / axes;
    for (int axis = 0; axis < axes; point /= sides.at(axis++)) {
      place.at(axis) =
          (static_cast<double>(point % sides.at(axis)) - sides.at(axis) / 2.0) / grid.nx;
    }
    modes(row, direction) = 1;
    for (int from = 0; axes + from < widthOf(*modes); ++from) {
      const int to = (from + 1) % axes;
      if (direction == from) modes(row, axes + from) = -place.at(to);
      if (direction == to) modes(row, axes + from) = place.at(from);
    }
  }
  auto vectors = Teuchos::rcp(new MultiVector(map, widthOf(*modes)));
  copyOut(*modes, *vectors);
  return vectors;
}

}  // namespace ESR::ESR_INSTANCE
