// Where generations are saved. A new policy is one class derived from Policy.
#pragma once

#include "solver/RowTransfer.hpp"
#include "solver/Settings.hpp"
#include "solver/State.hpp"

namespace ESR {

// The state at one iteration, to which all ranks can return. Each belongs to one System, so
// generations of different epochs never meet.
struct Generation {
  ProtectedState contents = ProtectedState::Full;
  Scalars scalars;
  PinnedSlot slot;

  int iteration() const { return scalars.iteration; }
};

enum class Field { X, R, P, PreviousP };

inline std::vector<Field> fieldsOf(ProtectedState contents) {
  if (contents == ProtectedState::Directions) return {Field::P, Field::PreviousP};
  if (contents == ProtectedState::DirectionAndResidual) return {Field::P, Field::R};
  return {Field::P, Field::R, Field::X};
}

class Policy {
 public:
  virtual ~Policy() = default;

  // A generation of directions comes at the next iteration, and `p` will then be its PreviousP.
  // Called before the product, and `p` lasts until that has returned.
  virtual void anticipate(int iteration, const Columns& p) = 0;

  // Starts to save. If `productFollows`, the next product's input is the generation's p.
  virtual void begin(const Generation& generation, bool productFollows) = 0;

  // Whether this rank has finished its part of the generation last begun. Called after the product.
  // False after waiting means never, and no further generation is begun.
  virtual bool poll(bool wait) = 0;

  // Called on all ranks, once the generation after `iteration` is finished on all.
  virtual void release(int iteration) = 0;

  // Sends what this rank holds in RAM of the lost rows to their adopters.
  virtual void offer(int /*iteration*/, Field /*field*/, RowTransfer& /*transfer*/) const {}

  // The end of a solve, or of the saves on this communicator. A failure may leave this uncalled.
  virtual void close() {}

  // Whether a save on this rank has gone wrong.
  virtual bool hasFailed() const { return false; }

  virtual std::size_t redundantBytes() const { return 0; }
  virtual std::size_t persistentBytes() const { return 0; }
};

}  // namespace ESR
