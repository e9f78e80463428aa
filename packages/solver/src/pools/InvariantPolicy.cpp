#include <deque>

#include "PoolPolicy.hpp"
#include "comm/Wire.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

class InvariantPolicy final : public PoolPolicy {
 public:
  using PoolPolicy::PoolPolicy;

  void reserve(PoolPlan& plan) const override {
    plan.reserve(totalSize(rows_.pieces));
    for (int index = 0; index < vectors(); ++index) plan.reserve(bytesOf(index), slotsInRing);
    plan.reserve(sizeof(Records::Locator), versionsKept);
    plan.reserve(sizeof(std::uint64_t), 2);  // the flushes at the start and at a stop
    plan.reserve(pack(description_).size(), versionsKept);
  }

  void adopt(State& state) override {
    writer_->keepVersions(versionsKept - 1);
    if (writer_->pools.bytes() == 0) return;  // This rank has no pool, and its vectors stay.
    for (int slot = 0; slot < slotsInRing; ++slot) {
      slots_.emplace_back();
      for (int index = 0; index < vectors(); ++index) {
        const ShardKey key = Records::inSlot(system_.method, index, slot, system_.rank);
        writer_->keepForGood(key);
        slots_.back().emplace_back(
            reinterpret_cast<Scalar*>(writer_->pools.place(key, bytesOf(index))),
            rowsOfVector(system_.method, system_.product, index), system_.width());
      }
    }
    State inPool(system_.method, [writer = writer_, slots = slots_, next = 0]() mutable {
      // A slot keeps the pool mapped.
      const auto owner =
          std::make_shared<std::pair<Slot, decltype(writer)>>(slots.at(next++), writer);
      return std::shared_ptr<Slot>(owner, &owner->first);
    });
    inPool.assign(state, system_.rows());
    state = std::move(inPool);
  }

  void begin(const Generation& generation, bool productFollows) override {
    if (slots_.empty()) return;
    const int iteration = generation.iteration();
    const int rank = system_.rank;
    const auto slot = std::find(slots_.begin(), slots_.end(), *generation.slot) - slots_.begin();
    const Records::Locator locator{static_cast<std::uint64_t>(slot),
                                   static_cast<std::uint64_t>(system_.rows()),
                                   static_cast<std::uint64_t>(system_.width())};
    std::vector<Record> records{rows_,
                                Record::of(Records::locator(iteration, rank), pack(locator))};
    // This one takes the place of older pools, or is the last before a stop.
    if (!productFollows && iteration > 0) {
      for (int index = 0; index < vectors(); ++index)
        writer_->pools.flush(Records::inSlot(system_.method, index, static_cast<int>(slot), rank));
      records.push_back(Record::of(Records::flushed(iteration, rank), pack(locator.slot)));
    }
    records.push_back(markerFor(generation.scalars));
    writer_->begin(records, {});
    pinned_.push_back(generation.slot);
    if (pinned_.size() > versionsKept) pinned_.pop_front();
  }

  // The vectors are still in use.
  void close() override { poll(true); }

 private:
  // The newest version may still be in the caches at a power failure, and older ones less likely.
  static constexpr int versionsKept = 3;
  static constexpr int slotsInRing = versionsKept + 1;

  int vectors() const { return static_cast<int>(system_.method.vectors.size()); }
  std::size_t bytesOf(int index) const {
    return rowsOfVector(system_.method, system_.product, index) * system_.width() * sizeof(Scalar);
  }

  std::vector<Slot> slots_;
  std::deque<PinnedSlot> pinned_;
};

}  // namespace

std::unique_ptr<PoolPolicy> makeInvariantPolicy(const SolveState& solve,
                                                std::shared_ptr<VersionWriter> writer) {
  return std::make_unique<InvariantPolicy>(solve, std::move(writer));
}

}  // namespace ESR::ESR_INSTANCE
