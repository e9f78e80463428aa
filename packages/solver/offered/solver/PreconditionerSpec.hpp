// A preconditioner as a parameter list names it.
#pragma once

#include <mpi.h>

#include <Teuchos_ParameterList.hpp>

namespace ESR {

struct PreconditionerSpec {
  std::string type;  // empty for no preconditioner
  Teuchos::ParameterList parameters;

  static PreconditionerSpec jacobi() { return {"RELAXATION", {}}; }
  bool isJacobi() const { return type == jacobi().type && parameters.numParams() == 0; }
  bool isMueLu() const { return type == "MueLu"; }
};

// Collective. Gives the ranks that `lack` it the spec of `root`, as far as XML can express it.
void shareSpec(PreconditionerSpec& spec, MPI_Comm comm, int root, bool lack);

}  // namespace ESR
