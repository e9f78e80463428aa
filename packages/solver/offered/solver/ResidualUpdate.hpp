// The two passes of an iteration that follow the product. Inputs and outputs may be the same.
#pragma once

#include <memory>

#include "solver/Preconditioner.hpp"
#include "solver/State.hpp"

namespace ESR {

class ResidualUpdate {
 public:
  virtual ~ResidualUpdate() = default;

  // r' = r − α q and z = P r'. Adds this rank's r'ᵀz to sums[2c] and r'ᵀr' to sums[2c + 1].
  // May keep z in q.
  virtual void updateResidual(const PerColumn& alpha, const Columns& q, const Columns& r,
                              const Columns& nextR, double* sums) const = 0;

  // x' = x + α p and p' = z + β p, after updateResidual() has written next.r.
  virtual void updateDirection(const PerColumn& alpha, const PerColumn& beta, const Columns& q,
                               const Slot& now, const Slot& next) const = 0;

  // Fused, with no z in memory, if the preconditioner is diagonal.
  static std::unique_ptr<ResidualUpdate> make(const Preconditioner& preconditioner,
                                              const Teuchos::RCP<const Map>& map);
};

}  // namespace ESR
