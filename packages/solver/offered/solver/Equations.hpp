#pragma once

#include "ESR_Callbacks.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

using Callbacks = BasicCallbacks<Scalar>;
using LinearSystem = BasicLinearSystem<Scalar>;
using MatrixFreeSystem = BasicMatrixFreeSystem<Scalar>;

// A x = b.
struct Equations {
  Teuchos::RCP<const Operator> op;
  Teuchos::RCP<const MultiVector> rhs;
  bool onlyApply = false;  // whatever entries the operator has, they are not to be multiplied by

  // Null if the operator is matrix-free.
  Teuchos::RCP<const CrsMatrix> matrix() const {
    return onlyApply ? Teuchos::null : Teuchos::rcp_dynamic_cast<const CrsMatrix>(op);
  }
};

}  // namespace ESR::ESR_INSTANCE
