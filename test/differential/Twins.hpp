// The methods that are drawn, each with its stock twin.
#pragma once

#include <BelosESRPCGSolMgr.hpp>

namespace ESR::Test {

enum class Twin { Gmres, FlexibleGmres, BiCGStab, Minres, FixedPoint, Cg };

// Eight seeds in a row have the same.
Twin twinFor(int seed);
const char* solverNameOf(Twin twin);
inline bool isGmres(Twin twin) {
  return twin == Twin::Gmres || twin == Twin::FlexibleGmres;
}

std::unique_ptr<SolverManager> makeStock(Twin twin, const Teuchos::RCP<LinearProblem>& problem,
                                         const Teuchos::RCP<Teuchos::ParameterList>& list);

}  // namespace ESR::Test
