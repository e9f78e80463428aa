// What the recurrence carries from one iteration to the next.
#pragma once

#include <cmath>
#include <memory>

#include "linalg/Product.hpp"

namespace ESR {

// The part that is the same on all ranks.
struct Scalars {
  int iteration = 0;
  PerColumn rho;   // rᵀz
  PerColumn beta;  // p = z + β p_previous
  PerColumn residualNorm;
  PerColumn scale;  // of the convergence test; never 0
  // After a restart from an estimate of x, a column goes on until |ρ| is back at this. The norm of
  // r would not notice if the estimate were poor in rows of a small scale. May be empty.
  PerColumn rhoToRegain = {};
  PerColumn largestGuess = {};  // ‖x₀‖∞, whose rounding stays in x. Empty or infinite if unknown

  // Sums of squares below this are about to lose their digits.
  static constexpr double nearUnderflow = 1e-270;

  int width() const { return static_cast<int>(scale.size()); }
  double scaledResidual(int column) const { return residualNorm[column] / scale[column]; }
  // NaN if any column's is.
  double largestScaledResidual() const {
    double largest = 0;
    for (int c = 0; c < width(); ++c) {
      if (std::isnan(scaledResidual(c))) return scaledResidual(c);
      largest = std::max(largest, scaledResidual(c));
    }
    return largest;
  }
};

template <class Archive>
void transfer(Archive& archive, Scalars& scalars) {
  archive(scalars.iteration, scalars.rho, scalars.beta, scalars.residualNorm, scalars.scale,
          scalars.rhoToRegain, scalars.largestGuess);
}

// The vectors of one iteration, in memory that something else owns.
struct Slot {
  Columns x;
  Columns r;
  Columns p;  // with room for the halo
};

// Holding one pins its slot: the iteration moves on to another rather than overwrite it.
using PinnedSlot = std::shared_ptr<const Slot>;

class State {
 public:
  using SlotSource = std::function<std::shared_ptr<Slot>()>;

  explicit State(SlotSource source) : source_(std::move(source)), ring_{source_()} {}

  static SlotSource inRam(const Product& product, int width) {
    return [rows = product.rows(), inputRows = product.inputRows(), width] {
      struct Owner {
        OwnedColumns x, r, p;
        Slot slot{*x, *r, *p};
      };
      const auto owner = std::make_shared<Owner>(
          Owner{{std::size_t(rows), width}, {std::size_t(rows), width}, {inputRows, width}});
      return std::shared_ptr<Slot>(owner, &owner->slot);
    };
  }

  const Slot& vectors() const { return *ring_[current_]; }
  PinnedSlot pin() const { return ring_[current_]; }

  // Makes current the slot that the next iteration is written to: the same one unless it is pinned.
  const Slot& moveToUnpinnedSlot() {
    const auto unpinned = [](const auto& slot) { return slot.use_count() == 1; };
    if (!unpinned(ring_[current_])) {
      current_ = std::find_if(ring_.begin(), ring_.end(), unpinned) - ring_.begin();
      if (current_ == ring_.size()) ring_.push_back(source_());
    }
    return vectors();
  }

  // Takes the values of another state, without touching a pinned slot.
  void assign(const State& other, int rows) {
    const Slot& slot = moveToUnpinnedSlot();
    copyRows(other.vectors().x, slot.x, rows);
    copyRows(other.vectors().r, slot.r, rows);
    copyRows(other.vectors().p, slot.p, rows);
    scalars = other.scalars;
  }

  Scalars scalars;

 private:
  SlotSource source_;
  std::vector<std::shared_ptr<Slot>> ring_;
  std::size_t current_ = 0;
};

}  // namespace ESR
