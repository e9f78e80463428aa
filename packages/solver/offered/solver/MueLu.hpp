// The only place that knows MueLu.
#pragma once

#include <Teuchos_ParameterList.hpp>
#include <vector>

#include "ESR_TpetraTypes.hpp"

namespace ESR {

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

// Those that the levels of a MueLu operator have on this rank. None for any other operator.
std::vector<Teuchos::RCP<const Teuchos::Comm<int>>> communicatorsOfLevels(const Operator& op);

}  // namespace ESR
