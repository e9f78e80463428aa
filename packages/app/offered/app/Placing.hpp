// Where the rows of the committed maps go on the current communicator.
//
// One map leads: that of the solve's X, or one that the solve's graph is on. The others follow it,
// unless they are tied, have a choice of the application's, or add ghosts to another map.
#pragma once

#include "app/SolveGraph.hpp"
#include "app/Variable.hpp"
#include "app/Version.hpp"

namespace ESR::ESR_INSTANCE {

struct Placing {
  Teuchos::RCP<const Map> map;
  std::vector<BlockRange> positions;  // of this rank's rows, in the map's order
};

struct PlacingSources {
  const Job& job;
  Store& store;
  const Version& version;
  const std::vector<Variable>& variables;
  SolveGraph& graph;
  Replication replication;  // of the graph
  Teuchos::RCP<const Teuchos::Comm<int>> comm;
  Teuchos::RCP<const Map> mapOfX;  // where a rescued solve has put X; else null
};

// Collective. One for each of the version's maps.
std::vector<Placing> placeMaps(const PlacingSources& sources);

}  // namespace ESR::ESR_INSTANCE
