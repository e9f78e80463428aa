#include "solver/NvramPolicy.hpp"

#include <set>
#include <utility>

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "comm/Warning.hpp"

namespace ESR {
namespace {

std::size_t vectorBytes(const System& system, int shard) {
  return system.layout.rowsOf(shard).count * system.width() * sizeof(double);
}

std::size_t rowBytes(const System& system, int shard) {
  return system.layout.rowsOf(shard).count * sizeof(std::int64_t);
}

std::vector<ByteSpan> piecesOf(const Columns& vectors, int rows) {
  std::vector<ByteSpan> pieces;
  pieces.reserve(widthOf(vectors));
  for (int c = 0; c < widthOf(vectors); ++c) {
    pieces.push_back(
        {reinterpret_cast<const std::byte*>(columnOf(vectors, c)), rows * sizeof(double)});
  }
  return pieces;
}

const Columns& fieldOf(const Slot& slot, Field field) {
  return field == Field::X ? slot.x : field == Field::R ? slot.r : slot.p;
}

class NvramPolicy final : public Policy {
 public:
  NvramPolicy(const System& system, Shelving shelving, Description like)
      : system_(system),
        shelving_(std::move(shelving)),
        description_(std::move(like)),
        rows_(std::make_shared<Bytes>(Records::packRows(*system.map))),
        nextSnapshot_(description_.scalars.iteration +
                      static_cast<long long>(shelving_.snapshots.period)),
        requests_(system.comm) {
    save(Records::rows(system.rank), {spanOf(*rows_)}, rows_, rowBytes, 1);
    live_.clear();
  }

  // The iteration overwrites p before the next generation, so it is copied unless it is saved
  // anyway.
  void anticipate(int iteration, const Columns& p) override {
    const ShardKey key = Records::vectors(Field::P, iteration, system_.rank);
    if (live_.count(key) != 0) return;
    previousP_ = std::make_shared<OwnedColumns>(system_.rows(), system_.width());
    copyRows(p, **previousP_, system_.rows());
  }

  void begin(const Generation& generation, bool /*productFollows*/) override {
    const int iteration = generation.iteration();
    eraseAllBefore(oldestNeeded_);
    for (const Field field : fieldsOf(generation.contents)) {
      const ShardKey key = Records::vectors(field, iteration, system_.rank);
      if (live_.count(key) != 0) continue;
      const bool previous = field == Field::PreviousP;
      save(key,
           piecesOf(previous ? **previousP_ : fieldOf(*generation.slot, field), system_.rows()),
           previous ? std::shared_ptr<const void>(previousP_) : generation.slot, vectorBytes,
           system_.width());
    }
    description_.scalars = generation.scalars;
    const ShardKey key = Records::description(iteration, system_.rank);
    if (live_.insert(key).second) shelving_.write(key, pack(description_));
    newestNeeds_ = generation.contents == ProtectedState::Directions ? iteration - 1 : iteration;
    if (shelving_.snapshots.directory != nullptr && iteration >= nextSnapshot_)
      beginSnapshot(generation);
  }

  bool poll(bool wait) override {
    requests_.wait();
    sending_.clear();
    for (auto& [key, bytes] : std::exchange(arriving_, {})) shelving_.write(key, std::move(bytes));
    bool done = true;
    for (const auto& sink : shelving_.sinks) done = settled(*sink, wait, poolFailed_) && done;
    if (snapshot_ && settled(*snapshot_, wait, snapshotFailed_)) snapshot_.reset();
    // Where nothing else holds this rank's rows, the last whole generation must never be released.
    const bool onlyCopy = system_.plan.mirrors == 0 && shelving_.snapshots.directory == nullptr;
    return done && !snapshot_ && !(poolFailed_ && onlyCopy);
  }

  // The released generation stays until its room is needed, in case the newer one gets damaged.
  void release(int /*iteration*/) override {
    oldestNeeded_ = newestNeeds_;
    const SnapshotSchedule& snapshots = shelving_.snapshots;
    // An older snapshot must outlive a newer one that some rank could not write.
    if (std::exchange(snapshotBegun_, false) && !onAnyRank(system_.comm, snapshotFailed_)) {
      snapshots.removeBefore(*snapshots.lastNumber - snapshots.kept + 1);
    }
  }

  void close() override {
    poll(true);
    for (const auto& sink : shelving_.sinks) sink->close();
  }

  bool hasFailed() const override { return poolFailed_; }

  std::size_t persistentBytes() const override {
    return shelving_.sinks.size() * shelving_.plan.bytes();
  }

 private:
  // Shelves this rank's record, and swaps it for those of the ranks that it mirrors.
  void save(const ShardKey& key, const std::vector<ByteSpan>& pieces,
            const std::shared_ptr<const void>& owner, std::size_t (*sizeOf)(const System&, int),
            int pieceCount) {
    for (const Route& route : shelving_.mirrors.receives) {
      const ShardKey theirs{key.entry, key.version, route.rank};
      Bytes& bytes = arriving_[theirs] = Bytes(sizeOf(system_, route.rank));
      const std::size_t size = bytes.size() / pieceCount;
      for (int i = 0; i < pieceCount; ++i)
        requests_.receive(bytes.data() + i * size, size, route.rank, Tag::Mirror);
      live_.insert(theirs);
    }
    for (const Route& route : shelving_.mirrors.sends) {
      for (const ByteSpan& piece : pieces)
        requests_.send(piece.data, piece.size, route.rank, Tag::Mirror);
    }
    for (const auto& sink : shelving_.sinks) sink->write(key, pieces, owner);
    live_.insert(key);
    sending_.push_back(owner);
  }

  void eraseAllBefore(int iteration) {
    for (auto key = live_.begin(); key != live_.end();) {
      const bool old = static_cast<long long>(key->version) < iteration;
      for (const auto& sink : shelving_.sinks) {
        if (old) sink->erase(*key);
      }
      key = old ? live_.erase(key) : std::next(key);
    }
  }

  void beginSnapshot(const Generation& generation) {
    const SnapshotSchedule& snapshots = shelving_.snapshots;
    nextSnapshot_ = generation.iteration() + static_cast<long long>(snapshots.period);
    snapshotBegun_ = true;
    snapshotFailed_ = false;
    const Bytes description = pack(description_);
    PoolPlan plan{shelving_.plan.runName, shelving_.plan.stamp};
    plan.reserve(rowBytes(system_, system_.rank));
    plan.reserve(vectorBytes(system_, system_.rank), 3);
    plan.reserve(description.size());
    try {
      snapshot_ = snapshots.directory->create(
          {++*snapshots.lastNumber, shelving_.name.epoch, system_.rank}, plan);
    } catch (const std::runtime_error& error) {
      snapshotFailed_ = true;
      return warn(error.what());
    }
    snapshot_->write(Records::rows(system_.rank), {spanOf(*rows_)}, rows_);
    for (const Field field : fieldsOf(ProtectedState::Full)) {
      snapshot_->write(Records::vectors(field, generation.iteration(), system_.rank),
                       piecesOf(fieldOf(*generation.slot, field), system_.rows()), generation.slot);
    }
    snapshot_->write(Records::description(generation.iteration(), system_.rank), description);
  }

  bool settled(PoolSink& sink, bool wait, bool& failed) {
    if (!sink.settled(wait)) return false;
    if (!sink.error().empty() && !std::exchange(failed, true))
      warn("cannot write a pool: " + sink.error());
    return true;
  }

  void warn(const std::string& cause) {
    if (std::exchange(warned_, true)) return;
    warnOnce(true, cause + ". The solve goes on, with less protection");
  }

  const System& system_;
  Shelving shelving_;
  Description description_;
  std::shared_ptr<const Bytes> rows_;
  std::set<ShardKey> live_;  // the generations' records, mirrored ones too
  int oldestNeeded_ = 0;
  int newestNeeds_ = 0;
  std::shared_ptr<OwnedColumns> previousP_;
  std::vector<std::shared_ptr<const void>> sending_;
  std::map<ShardKey, Bytes> arriving_;
  std::unique_ptr<PoolSink> snapshot_;
  long long nextSnapshot_;
  bool snapshotBegun_ = false;
  bool snapshotFailed_ = false;
  bool poolFailed_ = false;
  bool warned_ = false;
  Requests requests_;
};

}  // namespace

// Two generations of up to three vectors.
void reserveForGenerations(Shelving& shelving, const System& system, const Description& like) {
  constexpr int vectors = 6;
  std::vector<int> shards{system.rank};
  for (const Route& route : shelving.mirrors.receives) shards.push_back(route.rank);
  for (const int shard : shards) {
    shelving.plan.reserve(rowBytes(system, shard));
    shelving.plan.reserve(vectorBytes(system, shard), vectors);
  }
  shelving.plan.reserve(pack(like).size(), 3);
}

std::unique_ptr<Policy> makeNvramPolicy(const System& system, Shelving shelving, Description like) {
  return std::make_unique<NvramPolicy>(system, std::move(shelving), std::move(like));
}

}  // namespace ESR
