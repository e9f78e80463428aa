#include "solver/InvariantPolicy.hpp"

#include <deque>
#include <set>
#include <utility>

#include "comm/Warning.hpp"
#include "comm/Wire.hpp"

namespace ESR {
namespace {

// The newest version may still be in the caches at a power failure, and the older ones less likely.
constexpr int versionsKept = 3;
constexpr int slotsInRing = versionsKept + 1;
constexpr const char* locatorEntry = "slot of";

struct Locator {
  std::uint64_t slot;
  std::uint64_t rows;
  std::uint64_t width;
};

ShardKey keyOfSlot(const std::string& vector, std::uint64_t slot, int shard) {
  return {"slot " + vector, slot, shard};
}

ShardKey keyOfFlush(int iteration, int shard) {
  return {"flushed", static_cast<unsigned long long>(iteration), shard};
}

std::size_t bytesFor(std::size_t rows, const System& system) {
  return rows * system.width() * sizeof(double);
}

// Its slots keep the pool mapped.
struct Ring {
  std::unique_ptr<PoolSink> sink;
  std::vector<Slot> slots;
};

class InvariantPolicy final : public Policy {
 public:
  InvariantPolicy(const System& system, State& state, Shelving shelving, Description like)
      : rank_(system.rank),
        rows_(system.rows()),
        bytes_(shelving.plan.bytes()),
        description_(std::move(like)) {
    ring_->sink = std::move(shelving.sinks.at(0));
    ring_->sink->write(Records::rows(rank_), Records::packRows(*system.map));
    for (int slot = 0; slot < slotsInRing; ++slot) {
      const auto place = [&](const char* vector, std::size_t rows) {
        std::byte* memory =
            ring_->sink->place(keyOfSlot(vector, slot, rank_), bytesFor(rows, system));
        return Columns(reinterpret_cast<double*>(memory), rows, system.width());
      };
      ring_->slots.push_back(
          {place("x", rows_), place("r", rows_), place("p", system.product.inputRows())});
    }

    State inPool([ring = ring_, next = std::size_t{0}]() mutable {
      // Each needs a count of its own, as that is what pins it.
      const auto owner = std::make_shared<std::shared_ptr<Ring>>(ring);
      return std::shared_ptr<Slot>(owner, &ring->slots.at(next++));
    });
    inPool.assign(state, rows_);
    state = std::move(inPool);
  }

  void anticipate(int /*iteration*/, const Columns& /*p*/) override {}

  void begin(const Generation& generation, bool productFollows) override {
    PoolSink& sink = *ring_->sink;
    const auto slot = static_cast<std::uint64_t>(generation.slot.get() - ring_->slots.data());
    // This one takes the place of older pools, or is the last before a stop.
    if (!productFollows && generation.iteration() > 0 &&
        std::exchange(lastFlushed_, generation.iteration()) != generation.iteration()) {
      for (const char* vector : {"x", "r", "p"}) sink.flush(keyOfSlot(vector, slot, rank_));
      sink.write(keyOfFlush(generation.iteration(), rank_), pack(slot));
    }
    if (!kept_.empty() && kept_.back().iteration() == generation.iteration()) return;
    if (kept_.size() == versionsKept) {
      sink.erase(Records::description(kept_.front().iteration(), rank_));
      sink.erase(locatorOf(kept_.front()));
      sink.erase(keyOfFlush(kept_.front().iteration(), rank_));
      kept_.pop_front();
    }
    kept_.push_back(generation);
    description_.scalars = generation.scalars;
    sink.write(locatorOf(generation),
               pack(Locator{slot, static_cast<std::uint64_t>(rows_),
                            static_cast<std::uint64_t>(generation.scalars.width())}));
    sink.write(Records::description(generation.iteration(), rank_), pack(description_));
  }

  bool poll(bool wait) override {
    if (!ring_->sink->settled(wait)) return false;
    if (hasFailed())
      warnOnce(true, "cannot write a pool: " + ring_->sink->error() +
                         ". The solve goes on, with less protection");
    return !hasFailed();
  }

  void release(int /*iteration*/) override {}
  void close() override { poll(true); }
  bool hasFailed() const override { return !ring_->sink->error().empty(); }
  std::size_t persistentBytes() const override { return bytes_; }

 private:
  ShardKey locatorOf(const Generation& generation) const {
    return {locatorEntry, static_cast<unsigned long long>(generation.iteration()), rank_};
  }

  int rank_;
  int rows_;
  std::size_t bytes_;
  Description description_;
  std::shared_ptr<Ring> ring_ = std::make_shared<Ring>();
  std::deque<Generation> kept_;
  int lastFlushed_ = 0;
};

class RingDirectory final : public PoolDirectory {
 public:
  explicit RingDirectory(std::unique_ptr<PoolDirectory> directory)
      : directory_(std::move(directory)) {}

  std::vector<PoolListing> list(Scrutiny scrutiny) override {
    std::vector<PoolListing> pools = directory_->list(scrutiny);
    for (PoolListing& pool : pools) {
      std::vector<ShardKey> keys;
      for (const ShardKey& key : pool.keys) {
        if (key.entry.rfind("slot ", 0) != 0 || key.entry == locatorEntry) keys.push_back(key);
        if (key.entry != locatorEntry) continue;
        for (const Field field : fieldsOf(ProtectedState::Full))
          keys.push_back(Records::vectors(field, static_cast<int>(key.version), key.shard));
      }
      pool.keys = keys;
    }
    return pools;
  }

  std::optional<Bytes> read(const PoolName& name, const ShardKey& key) override {
    if (std::optional<Bytes> flushed = directory_->read(name, key)) return flushed;
    const std::optional<Bytes> where =
        directory_->read(name, {locatorEntry, key.version, key.shard});
    if (!where || where->size() != sizeof(Locator)) return std::nullopt;
    const auto locator = unpack<Locator>(spanOf(*where));
    const std::optional<Bytes> slot =
        directory_->read(name, keyOfSlot(key.entry, locator.slot, key.shard));
    if (!slot || locator.width == 0 || locator.rows > slot->size() / locator.width / sizeof(double))
      return std::nullopt;
    // Each column of p has the halo after it.
    const std::size_t column = locator.rows * sizeof(double);
    Bytes vectors(column * locator.width);
    for (std::size_t c = 0; column > 0 && c < locator.width; ++c)
      std::copy_n(slot->data() + c * (slot->size() / locator.width), column,
                  vectors.data() + c * column);
    return vectors;
  }

  std::unique_ptr<PoolSink> create(const PoolName& name, const PoolPlan& plan) override {
    return directory_->create(name, plan);
  }
  void removePools(int lastEpoch, std::optional<std::uint64_t> stamp) override {
    directory_->removePools(lastEpoch, stamp);
  }
  void removeSnapshotsBefore(int number) override { directory_->removeSnapshotsBefore(number); }
  std::string pathOf(const PoolName& name) const override { return directory_->pathOf(name); }

 private:
  std::unique_ptr<PoolDirectory> directory_;
};

}  // namespace

void reserveForRing(Shelving& shelving, const System& system, const Description& like) {
  shelving.plan.reserve(system.rows() * sizeof(std::int64_t));
  shelving.plan.reserve(bytesFor(system.rows(), system), 2 * slotsInRing);
  shelving.plan.reserve(bytesFor(system.product.inputRows(), system), slotsInRing);
  shelving.plan.reserve(sizeof(Locator), versionsKept);
  shelving.plan.reserve(sizeof(std::uint64_t), 2);  // the flushes at the start and at a stop
  shelving.plan.reserve(pack(like).size(), versionsKept);
}

std::unique_ptr<Policy> makeInvariantPolicy(const System& system, State& state, Shelving shelving,
                                            Description like) {
  return std::make_unique<InvariantPolicy>(system, state, std::move(shelving), std::move(like));
}

std::unique_ptr<PoolDirectory> withRings(std::unique_ptr<PoolDirectory> directory) {
  return std::make_unique<RingDirectory>(std::move(directory));
}

bool isUnflushed(const FoundGeneration& generation, const std::vector<FoundPool>& pools) {
  for (int shard = 0; shard < generation.description.shards; ++shard) {
    const PoolListing& pool = pools[generation.poolOfShard[shard]].listing;
    const std::set<ShardKey> keys(pool.keys.begin(), pool.keys.end());
    if (hasRing(pool) &&
        keys.count(keyOfFlush(generation.description.scalars.iteration, shard)) == 0)
      return true;
  }
  return false;
}

bool hasRing(const PoolListing& pool) {
  return std::any_of(pool.keys.begin(), pool.keys.end(),
                     [](const ShardKey& key) { return key.entry == locatorEntry; });
}

}  // namespace ESR
