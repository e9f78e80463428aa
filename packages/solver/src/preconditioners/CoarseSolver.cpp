#include "CoarseSolver.hpp"

#include <atomic>

#include "comm/Collectives.hpp"
#include "comm/Warning.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"
#include "solver/MueLu.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

bool solvesAChain(const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  const auto map = Teuchos::rcp(new Map(4ULL * comm->getSize(), 0, comm));
  GlobalRows rows;
  MultiVector exact(map, 1);
  for (const GlobalOrdinal row : globalRowsOf(*map)) {
    for (const GlobalOrdinal column : {row - 1, row, row + 1}) {
      if (column >= 0 && column <= map->getMaxAllGlobalIndex())
        rows.add(column, column == row ? 3 : -1);
    }
    rows.endRow();
    exact.replaceGlobalValue(row, 0, static_cast<double>(1 + row % 7));
  }
  const auto matrix = assemble(map, rows);
  MultiVector b(map, 1);
  MultiVector x(map, 1);
  matrix->apply(exact, b);
  Teuchos::ParameterList oneLevel;
  buildMueLu(oneLevel.set("max levels", 1), {}, matrix)->apply(b, x);
  x.update(-1, exact, 1);
  return x.getVector(0)->normInf() < Precision::moderate();
}

}  // namespace

Teuchos::ParameterList withSoundCoarseSolver(Teuchos::ParameterList parameters,
                                             const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  enum Verdict { Unknown, Sound, Wrong };
  static std::atomic<long long> known{Unknown};
  const bool chosen = parameters.isParameter("coarse: type") ||
                      parameters.isParameter("coarse: params") || parameters.isSublist("Hierarchy");
  if (chosen || comm->getSize() == 1) return parameters;
  long long verdict = maxOverRanks(rawComm(*comm), known.load());
  if (verdict == Unknown) verdict = solvesAChain(comm) ? Sound : Wrong;
  known = verdict;
  if (verdict == Sound) return parameters;
  warnOnce(comm->getRank() == 0,
           "this Trilinos' direct solver is wrong on several ranks, so MueLu uses Chebyshev on its "
           "coarsest level");
  parameters.set("coarse: type", "CHEBYSHEV")
      .sublist("coarse: params")
      .set("chebyshev: degree", 24)
      .set("chebyshev: ratio eigenvalue", 200.0);
  return parameters;
}

}  // namespace ESR::ESR_INSTANCE
