#include "Generations.hpp"

#include <stdexcept>
#include <utility>

#include "comm/src/Collectives.hpp"

namespace ESR {

void Generations::open(const State& state) {
  standing_ = {ProtectedState::Full, state.scalars, state.pin()};
  policy_->begin(standing_, false);
  policy_->poll(true);
  due_ = static_cast<long long>(state.scalars.iteration) + period_;
}

void Generations::beforeProduct(const State& state) {
  const int iteration = state.scalars.iteration;
  if (iteration == due_ && !saving_) {
    policy_->begin(saving_.emplace(Generation{contents_, state.scalars, state.pin()}), true);
    due_ += period_;
  }
  if (iteration + 1 == due_ && contents_ == ProtectedState::Directions) {
    policy_->anticipate(iteration, state.vectors().p);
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
  const int released = std::exchange(standing_, std::move(*saving_)).iteration();
  saving_.reset();
  finished_ = false;
  policy_->release(released);
}

void Generations::saveInFull(const State& state, MPI_Comm comm) {
  const auto finish = [&] {
    const bool done = policy_->poll(true);
    finished_ = saving_.has_value() && done;
    if (!onAllRanks(comm, done)) return false;
    nobodyIsSaving();
    return true;
  };
  if (!finish()) return;
  policy_->begin(saving_.emplace(Generation{ProtectedState::Full, state.scalars, state.pin()}),
                 false);
  finish();
}

const Generation& Generations::at(int iteration) const {
  if (newest().iteration() == iteration) return newest();
  if (standing_.iteration() == iteration) return standing_;
  throw std::logic_error("generation " + std::to_string(iteration) + " was released too early");
}

}  // namespace ESR
