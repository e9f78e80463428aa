// The only place that knows MueLu.
#pragma once

#include <Teuchos_ParameterList.hpp>
#include <optional>
#include <vector>

#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

bool hasMueLu();

// What MueLu's "user data" gives it besides the matrix. Either may be null.
struct Geometry {
  Teuchos::RCP<MultiVector> coordinates;  // a row for each node
  Teuchos::RCP<MultiVector> nullSpace;
};

// Collective over the matrix's communicator. Errors are MueLu's own, and may come on some ranks
// only.
Teuchos::RCP<const Operator> buildMueLu(Teuchos::ParameterList parameters, const Geometry& geometry,
                                        const Teuchos::RCP<const CrsMatrix>& matrix);

// What this rank has of a MueLu operator that was not built from ESR's list.
struct Hierarchy {
  int levels = 0;
  int rowsPerNode = 1;
  Geometry geometry;
  bool canBeRebuilt = false;  // from the matrix and the geometry alone
};

// Nothing for any other operator.
std::optional<Hierarchy> hierarchyOf(const Operator& op);

// A rank that a repartitioned level has left knows nothing of the coarser ones.
struct LevelCounts {
  int fewest = 0;
  int most = 0;
};

// Collective. Sets it up anew, in place and with its own factories.
void rebuildMueLu(const Operator& op, LevelCounts levels, int rowsPerNode, const Geometry& geometry,
                  const Teuchos::RCP<const CrsMatrix>& matrix);

// Null unless this is the Thyra operator of Stratimikos' MueLu.
Teuchos::RCP<const Operator> mueLuInside(const Teuchos::Describable& thyraOperator);

// Those that the levels of a MueLu operator have on this rank. None for any other operator.
std::vector<Teuchos::RCP<const Teuchos::Comm<int>>> communicatorsOfLevels(const Operator& op);

}  // namespace ESR::ESR_INSTANCE
