#include "solver/Multigrid.hpp"

#include <mutex>
#include <set>
#include <sstream>

#include "CoarseSolver.hpp"
#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

Teuchos::RCP<MultiVector> takeVectors(Teuchos::ParameterList& data, const std::string& name) {
  if (!data.isParameter(name)) return Teuchos::null;
  if (!data.isType<Teuchos::RCP<MultiVector>>(name)) {
    throw InvalidInput("ESR: MueLu's \"user data\" / \"" + name +
                       "\" must be a Teuchos::RCP<Tpetra::MultiVector<double>>");
  }
  auto vectors = data.get<Teuchos::RCP<MultiVector>>(name);
  data.remove(name);
  return vectors;
}

bool repartitions(const Teuchos::ParameterList& parameters) {
  for (auto entry = parameters.begin(); entry != parameters.end(); ++entry) {
    const std::string& name = parameters.name(entry);
    if (parameters.isSublist(name) && repartitions(parameters.sublist(name))) return true;
    if (parameters.isType<std::string>(name) &&
        parameters.get<std::string>(name) == "RepartitionFactory")
      return true;
  }
  return parameters.isType<bool>("repartition: enable") &&
         parameters.get<bool>("repartition: enable");
}

// As it does by default. Missing ones would show only in the set-up, and cost the communicator.
bool partitionsByCoordinates(Teuchos::ParameterList parameters) {
  if (!parameters.isType<bool>("repartition: enable") || !repartitions(parameters)) return false;
  const auto algorithm = parameters.sublist("repartition: params").get("algorithm", "multijagged");
  return algorithm == "multijagged" || algorithm == "rcb";
}

// A single level has no smoother, but its coarse solver can stand in for the usual ones.
void trySmoother(Teuchos::ParameterList single, const std::string& which) {
  if (!single.isSublist(which + "params")) return;
  const std::string type = single.get(which + "type", single.get("smoother: type", "RELAXATION"));
  if (type != "RELAXATION" && type != "CHEBYSHEV") return;
  const Teuchos::ParameterList parameters = single.sublist(which + "params");
  buildMueLu(single.set("coarse: type", type).set("coarse: params", parameters), {},
             smallIdentity());
}

// A mistake in the list must show now: in the real set-up it would cost the communicator.
void tryOnce(const Teuchos::ParameterList& parameters) {
  static std::mutex mutex;
  static std::set<std::string> tried;
  const std::lock_guard lock(mutex);
  std::ostringstream text;
  parameters.print(text, 0, true, false);
  if (tried.count(text.str()) != 0) return;
  try {
    Teuchos::ParameterList quiet = parameters;
    quiet.remove("repartition: enable", false);
    buildMueLu(quiet.set("verbosity", "none").set("max levels", 1), {}, smallIdentity());
    for (const char* which : {"smoother: ", "smoother: pre ", "smoother: post "})
      trySmoother(quiet, which);
  } catch (const std::exception& error) {
    throw InvalidInput("ESR: " + causeOf(error));
  }
  tried.insert(text.str());
}

}  // namespace

int rowsPerNodeIn(const Teuchos::ParameterList& parameters) {
  const std::string name = "number of equations";
  return parameters.isType<int>(name) ? std::max(1, parameters.get<int>(name)) : 1;
}

Geometry takeGeometry(Teuchos::ParameterList& parameters) {
  if (!parameters.isSublist("user data")) return {};
  Teuchos::ParameterList& data = parameters.sublist("user data");
  return {takeVectors(data, "Coordinates"), takeVectors(data, "Nullspace")};
}

void validateMultigrid(const Teuchos::ParameterList& parameters, const Geometry& geometry,
                       const Map& map, int rowBlockSize) {
  const int rowsPerNode = rowsPerNodeIn(parameters);
  if (parameters.isParameter("xml parameter file")) {
    throw InvalidInput(
        "ESR: MueLu from the Preconditioner sublist cannot read a file of parameters, since ESR "
        "must see them. Put them into the sublist");
  }
  if (geometry.coordinates.is_null() && partitionsByCoordinates(parameters)) {
    throw InvalidInput(
        "ESR: MueLu needs Coordinates in its \"user data\" to repartition, or a graph algorithm "
        "in its \"repartition: params\"");
  }
  if (rowBlockSize % rowsPerNode != 0) {
    throw InvalidInput("ESR: Row Block Size must be a multiple of MueLu's number of equations");
  }
  const int rows = localRows(map);
  const auto fits = [&](const auto& vectors, int length) {
    return vectors.is_null() || (localRows(*vectors->getMap()) == length &&
                                 rawComm(*vectors->getMap()->getComm()) == rawComm(*map.getComm()));
  };
  if (!fits(geometry.coordinates, rows / rowsPerNode) || !fits(geometry.nullSpace, rows)) {
    throw InvalidInput(
        "ESR: MueLu's Coordinates need a row for each node of the matrix, and its Nullspace one "
        "for each row, both on its communicator. After Context::restore(), set them again");
  }
  tryOnce(parameters);
}

Teuchos::RCP<const Operator> buildMultigrid(const Teuchos::ParameterList& given,
                                            const Geometry& geometry,
                                            const Teuchos::RCP<const CrsMatrix>& matrix) {
  const auto comm = revocable(matrix->getComm());
  const Teuchos::ParameterList parameters = withSoundCoarseSolver(given, comm);
  if (!repartitions(parameters) || comm == matrix->getComm() ||
      !onAllRanks(rawComm(*comm), hasOneMap(*matrix)))
    return buildMueLu(parameters, geometry, matrix);
  // A failure must reach the communicators of the coarse levels.
  const auto view = [&](const Teuchos::RCP<MultiVector>& vectors) {
    return vectors.is_null() ? vectors : viewOn(comm, *vectors);
  };
  return buildMueLu(parameters, {view(geometry.coordinates), view(geometry.nullSpace)},
                    viewOn(comm, *matrix));
}

GeometryShape shapeOf(const Geometry& geometry, int rowsPerNode) {
  const auto width = [](const auto& vectors) {
    return vectors.is_null() ? 0 : static_cast<int>(vectors->getNumVectors());
  };
  return {rowsPerNode, width(geometry.coordinates), width(geometry.nullSpace)};
}

std::shared_ptr<const OwnedColumns> toRows(const Geometry& geometry, const GeometryShape& shape,
                                           int rows) {
  if (shape.width() == 0) return nullptr;
  auto rowData = std::make_shared<OwnedColumns>(rows, shape.width());
  if (shape.dimensions > 0) {
    const OwnedColumns nodes(rows / shape.rowsPerNode, shape.dimensions);
    copyIn(*geometry.coordinates, *nodes);
    for (int c = 0; c < shape.dimensions; ++c) {
      for (int row = 0; row < rows; ++row) (*rowData)(row, c) = nodes(row / shape.rowsPerNode, c);
    }
  }
  if (shape.modes > 0)
    copyIn(*geometry.nullSpace, someColumns(**rowData, shape.dimensions, shape.modes));
  return rowData;
}

Geometry fromRows(const Columns& rowData, const GeometryShape& shape,
                  const Teuchos::RCP<const Map>& map) {
  Geometry geometry;
  if (shape.dimensions > 0) {
    const GlobalOrdinal base = map->getIndexBase();
    const OwnedColumns nodes(localRows(*map) / shape.rowsPerNode, shape.dimensions);
    std::vector<GlobalOrdinal> ids;
    for (int row = 0; row < localRows(*map); row += shape.rowsPerNode) {
      ids.push_back(base + (map->getGlobalElement(row) - base) / shape.rowsPerNode);
      for (int c = 0; c < shape.dimensions; ++c)
        nodes(row / shape.rowsPerNode, c) = rowData(row, c);
    }
    geometry.coordinates =
        Teuchos::rcp(new MultiVector(makeMap(ids, base, map->getComm()), shape.dimensions));
    copyOut(*nodes, *geometry.coordinates);
  }
  if (shape.modes > 0) {
    geometry.nullSpace = Teuchos::rcp(new MultiVector(map, shape.modes));
    copyOut(someColumns(rowData, shape.dimensions, shape.modes), *geometry.nullSpace);
  }
  return geometry;
}

}  // namespace ESR::ESR_INSTANCE
