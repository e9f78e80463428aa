// Where generations are saved. A new policy is one class derived from Policy.
#pragma once

#include "solver/RowTransfer.hpp"
#include "solver/State.hpp"

namespace ESR::ESR_INSTANCE {

// The state at one iteration, to which all ranks can return. Each belongs to one System, so
// generations of different epochs never meet.
struct Generation {
  ProtectedState contents = ProtectedState::Full;
  Scalars scalars;
  PinnedSlot slot;

  int iteration() const { return scalars.iteration; }
};

// What tells a generation's vector from those of the same name in other generations.
inline int versionOf(const Method& method, SavedVector vector, const Scalars& scalars) {
  if (method.vectors[vector.index].saved == Method::Saved::Once) return scalars.startedAt;
  return scalars.iteration - (vector.ofIterationBefore ? 1 : 0);
}

class Policy {
 public:
  virtual ~Policy() = default;

  // The next iteration's generation will need this one's `input` to the product. Called before the
  // product, and `input` lasts until that has returned.
  virtual void anticipate(int /*iteration*/, const Columns& /*input*/) {}

  // Starts to save. If `productFollows`, the next product is that of the generation's iteration.
  virtual void begin(const Generation& generation, bool productFollows) = 0;

  // Whether this rank has finished its part of the generation last begun. Called after the product.
  // False after waiting means never, and no further generation is begun.
  virtual bool poll(bool wait) = 0;

  // Called on all ranks, once that generation is finished on all. Older ones may go.
  virtual void confirm() = 0;

  // Sends what this rank holds in RAM of the lost rows to their adopters.
  virtual void offer(int /*index*/, int /*version*/, RowTransfer& /*transfer*/) const {}

  // The end of a solve, or of the saves on this communicator. A failure may leave this uncalled.
  virtual void close() {}

  // Whether a save on this rank has gone wrong.
  virtual bool hasFailed() const { return false; }

  virtual std::size_t redundantBytes() const { return 0; }
  virtual std::size_t persistentBytes() const { return 0; }
};

struct System;

// Collective. Copies in the memory of other ranks. `system` must outlive the policy.
std::unique_ptr<Policy> makeInRamPolicy(System& system);

}  // namespace ESR::ESR_INSTANCE
