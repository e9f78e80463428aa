#include "Mesh.hpp"

#include <mpi.h>

#include <array>
#include <random>

namespace {

// This rank's cells of a square grid that is `width` wide.
std::vector<Id> cellsOf(int width, int side, const Teuchos::Comm<int>& comm) {
  std::array<int, 2> parts{};
  MPI_Dims_create(comm.getSize(), 2, parts.data());
  const auto partOf = [&](Id index, int axis) {
    return std::min<Id>(index, side - 1) * parts.at(axis) / side;
  };
  std::vector<Id> cells;
  for (Id cell = 0; cell < Id{width} * width; ++cell) {
    if (partOf(cell % width, 0) + parts[0] * partOf(cell / width, 1) == comm.getRank())
      cells.push_back(cell);
  }
  std::shuffle(cells.begin(), cells.end(), std::mt19937(width));
  return cells;
}

}  // namespace

Teuchos::RCP<const Map> mapOf(const std::vector<Id>& ids,
                              const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  return Teuchos::rcp(new Map(Teuchos::OrdinalTraits<Tpetra::global_size_t>::invalid(),
                              Teuchos::ArrayView<const Id>(ids), 0, comm));
}

State firstState(int side, const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  const std::vector<Id> nodes = cellsOf(side + 1, side, *comm);
  const std::vector<Id> elements = cellsOf(side, side, *comm);
  State state;
  state.u = Teuchos::rcp(new Vector(mapOf(nodes, comm)));
  state.coordinates = Teuchos::rcp(new MultiVector(state.u->getMap(), 2));
  state.damage = Teuchos::rcp(new MultiVector(mapOf(elements, comm), 4));
  state.corners = Teuchos::rcp(new Tpetra::MultiVector<Id>(state.damage->getMap(), 4));
  for (const Id node : nodes) {
    const std::array<Id, 2> place{node % (side + 1), node / (side + 1)};
    for (int axis = 0; axis < 2; ++axis)
      state.coordinates->replaceGlobalValue(node, axis, static_cast<double>(place.at(axis)) / side);
  }
  for (const Id element : elements) {
    const Id first = element + element / side;
    for (int corner = 0; corner < 4; ++corner)
      state.corners->replaceGlobalValue(element, corner,
                                        first + corner % 2 + Id{corner / 2} * (side + 1));
  }
  return state;
}
