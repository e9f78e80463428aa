// Debian 12's Amesos2, which is MueLu's default on the coarsest level, solves wrongly on several
// ranks. No version number tells it from a sound one.
#pragma once

#include <Teuchos_Comm.hpp>
#include <Teuchos_ParameterList.hpp>

namespace ESR::ESR_INSTANCE {

// Collective. MueLu's list, with Chebyshev there if it names no solver and the default is wrong.
Teuchos::ParameterList withSoundCoarseSolver(Teuchos::ParameterList parameters,
                                             const Teuchos::RCP<const Teuchos::Comm<int>>& comm);

}  // namespace ESR::ESR_INSTANCE
