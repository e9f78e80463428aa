#include "PoolPolicy.hpp"

#include "comm/Warning.hpp"
#include "comm/Wire.hpp"

namespace ESR::ESR_INSTANCE {

PoolPolicy::PoolPolicy(const SolveState& solve, std::shared_ptr<VersionWriter> writer)
    : system_(solve.system),
      writer_(std::move(writer)),
      description_{system_.layout.ranks(),
                   static_cast<std::int64_t>(system_.layout.starts.back()),
                   solve.state.scalars,
                   solve.history.initialResidual,
                   solve.history.signature,
                   solve.history.magnification,
                   scalarName},
      rows_(Records::ofRows(*system_.map, system_.rank)),
      nextSnapshot_(static_cast<long long>(solve.state.scalars.iteration) +
                    writer_->set.settings.snapshotPeriod) {}

// Two generations, of this rank and of those whose copies or parity it holds.
void PoolPolicy::reserve(PoolPlan& plan) const {
  const auto vectors = static_cast<int>(system_.method.saved(ProtectedState::Full).size());
  std::vector<int> shards = writer_->peers.sources();
  shards.push_back(system_.rank);
  const auto reserveForAll = [&](std::size_t bytesOfRow, std::size_t otherBytes, int count) {
    const auto sizeOf = [&](int shard) {
      return system_.layout.rowsOf(shard).count * bytesOfRow + otherBytes;
    };
    for (const int shard : shards) plan.reserve(sizeOf(shard), count);
    if (writer_->parity) writer_->parity->reserve(plan, sizeOf, count);
  };
  reserveForAll(sizeof(std::int64_t), 0, 1);
  reserveForAll(system_.width() * sizeof(Scalar), 0, 2 * vectors);
  reserveForAll(0, pack(description_).size(), 2);
}

// The iteration overwrites it before the next generation, so it is copied unless it is saved
// anyway.
void PoolPolicy::anticipate(int iteration, const Columns& input) {
  const Method& method = system_.method;
  const char* name = method.vectors[method.productInput].name;
  if (writer_->pools.has(Records::keyOf(name, iteration, system_.rank))) return;
  anticipated_ = std::make_shared<OwnedColumns>(system_.rows(), system_.width());
  copyRows(input, **anticipated_, system_.rows());
}

Record PoolPolicy::markerFor(const Scalars& scalars) const {
  Description description = description_;
  description.scalars = scalars;
  return Record::of(Records::keyOf(system_.method.marker, scalars.iteration, system_.rank),
                    pack(description));
}

void PoolPolicy::begin(const Generation& generation, bool /*productFollows*/) {
  const std::shared_ptr<OwnedColumns> earlier = std::exchange(anticipated_, nullptr);
  std::vector<Record> records{rows_};
  for (const SavedVector vector : system_.method.saved(generation.contents, generation.scalars)) {
    Record& record = records.emplace_back(
        Record{Records::vector(system_.method, vector, generation.scalars, system_.rank)});
    if (vector.ofIterationBefore && !earlier) continue;
    record.owner =
        vector.ofIterationBefore ? std::shared_ptr<const void>(earlier) : generation.slot;
    const Columns& values = vector.ofIterationBefore ? **earlier : (*generation.slot)[vector.index];
    for (int c = 0; c < system_.width(); ++c) {
      record.pieces.push_back({reinterpret_cast<const std::byte*>(columnOf(values, c)),
                               system_.rows() * sizeof(Scalar)});
    }
  }
  records.push_back(markerFor(generation.scalars));
  const PoolSettings& settings = writer_->set.settings;
  const bool snapshot =
      !settings.snapshotDirectory.empty() && generation.iteration() >= nextSnapshot_;
  if (snapshot)
    nextSnapshot_ = static_cast<long long>(generation.iteration()) + settings.snapshotPeriod;
  writer_->begin(records, {true, snapshot});
}

bool PoolPolicy::poll(bool wait) {
  const bool done = writer_->isSaved(wait);
  const std::string error =
      hasFailed() ? "cannot write a pool: " + writer_->error() : writer_->snapshotError();
  if (!error.empty() && !std::exchange(warned_, true))
    warnOnce(true, error + ". The solve goes on, with less protection");
  // Where nothing else holds this rank's rows, the last whole generation must never be released.
  const bool onlyCopy =
      system_.plan.mirrors == 0 && writer_->set.settings.snapshotDirectory.empty();
  return done && !(hasFailed() && onlyCopy);
}

void PoolPolicy::close() {
  poll(true);
  writer_->pools.close();
}

}  // namespace ESR::ESR_INSTANCE
