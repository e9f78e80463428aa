// Solves for the lost rows of a vector whose other rows are known.
#pragma once

#include "linalg/MatrixProduct.hpp"
#include "solver/Ifpack2.hpp"
#include "solver/Method.hpp"

namespace ESR::ESR_INSTANCE {

struct LocalSolve {
  const Method& method;
  PreconditionerSpec preconditioner;
  int maximumIterations = 0;
  bool privateMatrixCopy = false;
  int firstLostRow = 0;  // on this rank; those after it are lost too

  // Collective. With f the lost rows and s the rest, solves M_ff v_f = w_f − M_fs v_s, until
  // each row's residual is down to that row's own rounding. Returns whether it got near that. v_f
  // is finite either way.
  bool solve(MatrixProduct& m, const Columns& w, const Columns& v) const;
};

}  // namespace ESR::ESR_INSTANCE
