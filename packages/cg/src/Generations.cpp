#include "Generations.hpp"

#include <stdexcept>

namespace ESR {

void Generations::open(const State& state) {
  standing_ = {ProtectedState::Full, state.scalars, state.pin()};
  policy_->begin(standing_, false);
  policy_->poll(true);
  due_ = static_cast<long long>(state.scalars.iteration) + period_;
}

void Generations::beforeProduct(const State& state) {
  const int iteration = state.scalars.iteration;
  if (iteration == due_) {
    policy_->begin(saving_.emplace(Generation{contents_, state.scalars, state.pin()}), true);
    due_ += period_;
  }
  if (iteration + 1 == due_ && contents_ == ProtectedState::Directions) {
    policy_->anticipate(state.vectors().p);
  }
}

bool Generations::stillSaving(const State& state) {
  // One generation is saved at a time, so this one must stand before the next is due.
  const bool done = policy_->poll(state.scalars.iteration + 1 == due_);
  finished_ = saving_.has_value() && done;
  return !done;
}

void Generations::nobodyIsSaving() {
  if (!saving_) return;
  policy_->release(standing_.iteration());
  standing_ = std::move(*saving_);
  saving_.reset();
  finished_ = false;
}

const Generation& Generations::at(int iteration) const {
  if (newest().iteration() == iteration) return newest();
  if (standing_.iteration() == iteration) return standing_;
  throw std::logic_error("generation " + std::to_string(iteration) + " was released too early");
}

}  // namespace ESR
