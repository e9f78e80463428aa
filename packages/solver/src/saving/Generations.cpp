#include "solver/Generations.hpp"

#include <stdexcept>
#include <utility>

#include "comm/Collectives.hpp"

namespace ESR::ESR_INSTANCE {

Generation Generations::generationOf(const State& state, ProtectedState contents) const {
  if (formLatest_) formLatest_();
  return {contents, state.scalars, state.pin()};
}

void Generations::begin(const Generation& generation, bool productFollows) {
  if (!hasDeviceMemory) return policy_->begin(generation, productFollows);
  const auto owner =
      std::make_shared<std::pair<Slot, PinnedSlot>>(Slot(generation.slot->size()), generation.slot);
  for (const SavedVector vector : method_->saved(generation.contents, generation.scalars))
    owner->first[vector.index] = onHost((*generation.slot)[vector.index]);
  policy_->begin({generation.contents, generation.scalars, {owner, &owner->first}}, productFollows);
}

void Generations::beginIfOnItsWay() {
  if (std::exchange(arrivesAt_, std::nullopt) && saving_) begin(*saving_, false);
}

void Generations::open(const State& state) {
  method_ = &state.method();
  standing_ = generationOf(state, ProtectedState::Full);
  begin(standing_, false);
  policy_->poll(true);
  policy_->confirm();
  due_ = static_cast<long long>(state.scalars.iteration) + period_;
}

void Generations::beforeProduct(const State& state) {
  const int iteration = state.scalars.iteration;
  measured_ = sinceProduct_ && !onlyWaiting_ && meter_.add(sinceProduct_->seconds(), protecting_);
  sinceProduct_.emplace();
  const bool newCycle = formLatest_ && state.scalars.startedAt != standing_.scalars.startedAt &&
                        iteration > standing_.iteration();
  savesInThisStep_ = (newCycle || (periodic_ && iteration == due_)) && !saving_;
  if (savesInThisStep_) {
    const auto contents = std::exchange(nextInFull_, false) ? ProtectedState::Full : contents_;
    const Generation& generation = saving_.emplace(generationOf(state, contents));
    if (hasDeviceMemory) {
      for (const SavedVector vector : method_->saved(contents, state.scalars))
        beginCopyToHost(state.vectors()[vector.index]);
      // A count, since Kokkos cannot tell when a copy has ended, and the ranks must begin together.
      // A GPU's link to the host moves three vectors in about 20 iterations of CG.
      constexpr int longestCopy = 32;
      arrivesAt_ = static_cast<long long>(iteration) + std::min(period_ / 2, longestCopy);
    } else {
      begin(generation, true);
    }
    due_ = static_cast<long long>(iteration) + period_;
  }
  protecting_ = saving_.has_value() && !newCycle;  // The period has no say in those.
  onlyWaiting_ = !savesInThisStep_ && arrivesAt_ && iteration < *arrivesAt_;
  if (iteration + 1 != due_) return;
  beginIfOnItsWay();
  for (const SavedVector vector : state.method().saved(contents_)) {
    if (!vector.ofIterationBefore) continue;
    policy_->anticipate(iteration, state.vectors()[vector.index]);
    protecting_ = savesInThisStep_ = true;
  }
}

// All ranks come to `measured_` in the same iteration, and get the same costs.
void Generations::averagedCosts(const State& state, const Costs& costs) {
  meanCosts_ = costs;
  if (!measured_ || !meanTimeBetweenFailures_ || protecting_ || !(costs.iteration > 0)) return;
  // A rank that waits for a slow medium overstates the cost, so the period moves in steps.
  period_ =
      std::clamp(bestPeriod(costs, *meanTimeBetweenFailures_), (period_ + 1) / 2, 2 * period_);
  due_ = std::max(standing_.iteration() + static_cast<long long>(period_),
                  state.scalars.iteration + 2LL);
}

bool Generations::stillSaving(const State& state) {
  // One generation is saved at a time, so this one must stand before the next is due.
  const bool last = state.scalars.iteration + 1 == due_;
  // A save that takes the whole period leaves no iteration to measure, and is too slow for it
  // anyway.
  constexpr int longestDoubled = 1 << 16;
  if (last && saving_ && meanTimeBetweenFailures_ && period_ < longestDoubled) period_ *= 2;
  const bool wait = last || formLatest_ != nullptr;
  if (!wait && arrivesAt_ && state.scalars.iteration < *arrivesAt_) return true;
  beginIfOnItsWay();
  const bool done = policy_->poll(wait);
  finished_ = saving_.has_value() && done;
  return !done;
}

void Generations::nobodyIsSaving() {
  if (!saving_) return;
  standing_ = std::move(*saving_);
  saving_.reset();
  finished_ = false;
  policy_->confirm();
}

void Generations::saveInFull(const State& state, MPI_Comm comm) {
  const auto finish = [&] {
    const bool done = policy_->poll(true);
    finished_ = saving_.has_value() && done;
    if (!onAllRanks(comm, done)) return false;
    nobodyIsSaving();
    return true;
  };
  beginIfOnItsWay();
  if (!finish()) return;
  begin(saving_.emplace(generationOf(state, ProtectedState::Full)), false);
  finish();
}

void Generations::close() {
  beginIfOnItsWay();
  policy_->close();
}

const Generation& Generations::at(int iteration) const {
  if (newest().iteration() == iteration) return newest();
  if (standing_.iteration() == iteration) return standing_;
  throw std::logic_error("generation " + std::to_string(iteration) + " was released too early");
}

}  // namespace ESR::ESR_INSTANCE
