// What a recurrence carries from one iteration to the next.
#pragma once

#include <cmath>
#include <functional>

#include "linalg/Product.hpp"
#include "solver/Method.hpp"

namespace ESR::ESR_INSTANCE {

// The part that is the same on all ranks.
struct Scalars {
  int iteration = 0;
  int startedAt = 0;  // when the recurrence last started, in any column
  // A square of the residual's size that the preconditioner has weighted, up to its sign.
  PerColumn measure = {};
  std::vector<PerColumn> own = {};  // the method's
  PerColumn residualNorm = {};
  PerColumn scale = {};  // of the convergence test; never 0
  // After a restart from an estimate, a column goes on until its measure is back at this. The norm
  // would not notice if the estimate were poor in rows of a small scale. May be empty.
  PerColumn measureToRegain = {};
  // The solution keeps the rounding of these. Either may be empty.
  PerColumn largestGuess = {};         // in the maximum norm; infinite if unknown
  PerColumn largestResidualNorm = {};  // of a method whose residuals can grow by far
  // Of a method that has Cycles.
  int restarts = 0;
  PerColumn explicitScale = {};  // of the test of b − A x; never 0

  int width() const { return static_cast<int>(scale.size()); }
  bool isWithinCycle() const { return iteration > startedAt; }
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
  auto fields() {
    return std::tie(iteration, startedAt, measure, own, residualNorm, scale, measureToRegain,
                    largestGuess, largestResidualNorm, restarts, explicitScale);
  }
};

// The vectors of one iteration, as the method numbers them, in memory that something else owns.
using Slot = std::vector<Columns>;

// Holding one pins its slot: the iteration moves on to another rather than overwrite it.
using PinnedSlot = std::shared_ptr<const Slot>;

// With room for the halo, if it is the product's input.
inline std::size_t rowsOfVector(const Method& method, const Product& product, int index) {
  return index == method.productInput ? product.inputRows() : product.rows();
}

class State {
 public:
  using SlotSource = std::function<std::shared_ptr<Slot>()>;

  State(const Method& method, SlotSource source)
      : method_(&method), source_(std::move(source)), ring_{source_()} {}

  static State inRam(const Method& method, const Product& product, int width) {
    const auto newSlot = [&method, &product, width] {
      const auto owner = std::make_shared<std::pair<Slot, std::vector<OwnedColumns>>>();
      for (int index = 0; index < static_cast<int>(method.vectors.size()); ++index)
        owner->first.push_back(*owner->second.emplace_back(
            OwnedColumns::toBeSaved(rowsOfVector(method, product, index), width)));
      return std::shared_ptr<Slot>(owner, &owner->first);
    };
    State state(method, newSlot);
    state.inRam_ = true;
    return state;
  }

  const Method& method() const { return *method_; }
  const Slot& vectors() const { return *ring_[current_]; }
  const Columns& solution() const { return vectors()[Method::solution]; }
  const Columns& residual() const { return vectors()[Method::residual]; }
  PinnedSlot pin() const { return ring_[current_]; }

  // Makes current the slot that the next iteration is written to: the same one unless it is pinned.
  // The vectors that are saved once come along.
  const Slot& moveToUnpinnedSlot() {
    if (isUnpinned(ring_[current_])) return vectors();
    const Slot& before = vectors();
    current_ = std::find_if(ring_.begin(), ring_.end(), isUnpinned) - ring_.begin();
    if (current_ == ring_.size()) ring_.push_back(source_());
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (method_->vectors[i].saved == Method::Saved::Once)
        copyRows(before[i], vectors()[i], static_cast<int>(before[i].extent(0)));
    }
    return vectors();
  }

  // Takes the first rows of other vectors, without touching a pinned slot.
  void assign(const Slot& other, int rows) {
    const Slot& slot = moveToUnpinnedSlot();
    for (std::size_t i = 0; i < slot.size() && &slot != &other; ++i)
      copyRows(other[i], slot[i], rows);
  }
  void assign(const State& other, int rows) {
    assign(other.vectors(), rows);
    scalars = other.scalars;
  }
  // Before the vectors are changed in place.
  void copyIfPinned(int rows) { assign(vectors(), rows); }

  // After the saved vectors have been read.
  void setImpliedVectors(int rows) const {
    if (method_->hasCycles && !scalars.isWithinCycle())
      copyRows(solution(), vectors()[Method::latest], rows);
  }

  // Frees those in RAM that are neither current nor pinned.
  void releaseUnusedSlots() {
    if (!inRam_) return;
    const PinnedSlot current = pin();
    ring_.erase(std::remove_if(ring_.begin(), ring_.end(), isUnpinned), ring_.end());
    current_ = std::find(ring_.begin(), ring_.end(), current) - ring_.begin();
  }

  Scalars scalars;

 private:
  static bool isUnpinned(const std::shared_ptr<Slot>& slot) { return slot.use_count() == 1; }

  const Method* method_;
  SlotSource source_;
  std::vector<std::shared_ptr<Slot>> ring_;
  std::size_t current_ = 0;
  bool inRam_ = false;
};

}  // namespace ESR::ESR_INSTANCE
