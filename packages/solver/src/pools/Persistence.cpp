#include "Persistence.hpp"

#include <utility>

#include "Resume.hpp"
#include "comm/Collectives.hpp"
#include "comm/Evidence.hpp"
#include "comm/Roster.hpp"
#include "comm/Warning.hpp"
#include "solver/InvariantPolicy.hpp"
#include "solver/SolveState.hpp"

namespace ESR {

// Holds what is staged until the pools can be sized for it, and serves what was read of the dead.
// Entries go when their pools do.
class Persistence::PoolMedium final : public Medium {
 public:
  explicit PoolMedium(Persistence& pools) : pools_(pools) {}

  void write(const ShardKey& key, Bytes shard) override { pools_.staged_[key] = std::move(shard); }
  ByteSpan read(const ShardKey& key) const override { return spanOf(pools_.lost_.at(key)); }
  void erase(const ShardKey& /*key*/) override {}
  std::vector<ShardKey> keys() const override {
    std::vector<ShardKey> keys;
    keys.reserve(pools_.lost_.size());
    for (const auto& [key, bytes] : pools_.lost_) keys.push_back(key);
    return keys;
  }
  bool outlivesItsRank() const override { return true; }

 private:
  Persistence& pools_;
};

std::unique_ptr<Medium> Persistence::medium() {
  return std::make_unique<PoolMedium>(*this);
}

bool Persistence::resume(SolveState& solve, Directories known, std::optional<int> activity) {
  PoolEpoch& epoch = solve.history.pools;
  epoch = {1, job_.epoch(), 0, 0, {}};
  Directories& used = epoch.places.directories;
  if (policy_ == PolicyKind::LocalNvram) {
    // Those of dead ranks count for as long as the living keep theirs.
    if (onAllRanks(job_.libraryComm(),
                   known.of(job_.launchRank()) == absoluteDirectory(settings_.directory)))
      used = std::move(known);
    used.addThoseOfWorkers(job_, settings_.directory);
    used.addThoseOfSpares(job_, activity);
  } else {
    used.addThoseOnServers(job_, settings_.directory);
  }
  const PoolDirectories directories = depotsToSearch(job_, settings_, epoch.places);
  const std::vector<FoundPool> pools = findPools(job_.libraryComm(), directories);
  refuseForeignPools(pools, settings_.runName);
  for (const FoundPool& pool : pools) {
    epoch.number = std::max(epoch.number, pool.listing.name.epoch + 1);
    epoch.lastSnapshot = std::max(epoch.lastSnapshot, pool.listing.name.snapshot);
  }
  return settings_.resume && loadFurthestGeneration(pools, directories, solve);
}

std::optional<int> Persistence::furthestSaved(const SolveState& solve) const {
  if (!settings_.resume) return std::nullopt;
  const PoolPlaces& places = solve.history.pools.places;
  const PoolDirectories directories = depotsToSearch(job_, settings_, places);
  for (const FoundGeneration& generation :
       generationsIn(findPools(job_.libraryComm(), directories, Scrutiny::Records))) {
    // A retained one beyond this solve is one that it could not resume from.
    const int iteration = generation.description.scalars.iteration;
    const bool refused =
        places.retained.has(generation.stamp) && iteration > solve.history.resumedFrom.value_or(-1);
    if (generation.resumable() && isOfSystem(generation, solve) && !refused) return iteration;
  }
  return std::nullopt;
}

std::unique_ptr<Policy> Persistence::beginPools(SolveState& solve, bool atStart) {
  const System& system = solve.system;
  PoolEpoch& epoch = solve.history.pools;
  epoch.number += job_.epoch() - std::exchange(epoch.jobEpoch, job_.epoch());
  epoch.stamp = newStamp(system.comm);

  if (settings_.oneSided) Evidence::record(Evidence::Kind::Fragile);

  Shelving shelving{{0, epoch.number, system.rank}, {settings_.runName, epoch.stamp}, {}, {}, {}};
  if (policy_ == PolicyKind::LocalNvram) {
    if (!atStart) epoch.places.directories.addThoseOfWorkers(job_, settings_.directory);
    std::vector<Route> sends;
    for (const int rank : Placement(system.domains).holders(system.rank, system.plan.mirrors + 1)) {
      if (rank != system.rank) sends.push_back({rank, {}});
    }
    shelving.mirrors = connect(system.comm, sends);
  }
  if (!settings_.snapshotDirectory.empty()) {
    snapshots_ = snapshotDepot(job_, settings_, epoch.places);
    shelving.snapshots = {
        snapshots_.get(), settings_.snapshotPeriod, settings_.snapshotsKept, &epoch.lastSnapshot,
        [this, &epoch](int number) {
          snapshotDepot(job_, settings_, epoch.places)->removeSnapshotsBefore(number);
        }};
  }
  const Description like{
      system.layout.ranks(),   static_cast<std::int64_t>(system.layout.starts.back()),
      solve.state.scalars,     solve.history.initialResidual,
      solve.history.signature, solve.history.magnification};
  (settings_.invariant ? reserveForRing : reserveForGenerations)(shelving, system, like);
  for (const auto& [key, bytes] : staged_) shelving.plan.reserve(bytes.size());

  std::string error;
  shelving.sinks = createShelves(shelving, solve, error);
  if (atStart && snapshots_ && error.empty()) error = whyUnwritable(settings_.snapshotDirectory);
  error = firstMessage(system.comm, error);
  allPoolsStand_ = error.empty();
  if (!allPoolsStand_ && atStart) {
    for (const auto& sink : shelving.sinks) sink->close();
    for (const auto& directory : depotsToSearch(job_, settings_, epoch.places))
      directory->removePools(epoch.number, epoch.stamp);
    throw InvalidInput("ESR: " + error);
  }
  if (!allPoolsStand_)
    warnOnce(system.rank == 0, error + ". The solve goes on, with less protection");

  for (auto& [key, bytes] : std::exchange(staged_, {})) shelving.write(key, std::move(bytes));
  if (settings_.invariant && !shelving.sinks.empty())
    return makeInvariantPolicy(system, solve.state, std::move(shelving), like);
  return makeNvramPolicy(system, std::move(shelving), like);
}

std::vector<std::unique_ptr<PoolSink>> Persistence::createShelves(const Shelving& shelving,
                                                                  const SolveState& solve,
                                                                  std::string& error) const {
  std::vector<std::unique_ptr<PoolSink>> sinks;
  PoolName name = shelving.name;
  const PoolDirectories directories = depotsToWrite(
      job_, policy_, settings_, solve.history.pools.places, solve.system.plan.mirrors);
  if (directories.empty()) error = "no storage rank is left";
  for (const auto& directory : directories) {
    try {
      sinks.push_back(directory->create(name, shelving.plan));
    } catch (const ProcessFailure&) {
      throw;
    } catch (const std::runtime_error& cause) {
      error = cause.what();
    }
    ++name.copy;
  }
  return sinks;
}

void Persistence::removeOlderPools(const SolveState& solve) {
  lost_.clear();
  // If the new ones are incomplete, a relaunch is better off with the old.
  if (onAnyRank(job_.libraryComm(), !allPoolsStand_ || solve.generations->policy().hasFailed()))
    return;
  for (const auto& directory : depotsToSearch(job_, settings_, solve.history.pools.places))
    directory->removePools(solve.history.pools.number - 1, std::nullopt);
}

void Persistence::removePassedPools(SolveState& solve) {
  const Generation& standing = solve.generations->standing();
  // No other kind of generation can be resumed from.
  if (standing.contents == ProtectedState::Full &&
      solve.history.pools.places.retained.releaseUpTo(standing.iteration()))
    removeOlderPools(solve);
}

void Persistence::readLostShards(const PoolEpoch& epoch, const std::vector<int>& lost) {
  staged_.clear();
  lost_.clear();
  for (const auto& directory : depotsToSearch(job_, settings_, epoch.places)) {
    for (const PoolListing& pool : directory->list(Scrutiny::Directories)) {
      if (pool.stamp != epoch.stamp) continue;
      for (const ShardKey& key : pool.keys) {
        if (indexOf(lost, key.shard) < 0 || lost_.count(key) != 0) continue;
        if (std::optional<Bytes> bytes = directory->read(pool.name, key))
          lost_[key] = std::move(*bytes);
        Evidence::heartbeat();
      }
    }
  }
}

bool Persistence::covers(const std::vector<int>& lost, int iteration,
                         ProtectedState contents) const {
  std::vector<double> finders;
  for (const int shard : lost) {
    for (const Field field : fieldsOf(contents)) {
      finders.push_back(
          static_cast<double>(lost_.count(Records::vectors(field, iteration, shard))));
    }
  }
  sumOverRanks(job_.libraryComm(), finders);
  return std::count(finders.begin(), finders.end(), 0.0) == 0;
}

void Persistence::offer(const Layout& layout, int iteration, Field field,
                        RowTransfer& transfer) const {
  for (int shard = 0; shard < layout.ranks(); ++shard) {
    const auto found = lost_.find(Records::vectors(field, iteration, shard));
    if (found == lost_.end()) continue;
    const BlockRange positions = layout.rowsOf(shard);
    const auto* columns = reinterpret_cast<const double*>(found->second.data());
    std::vector<double> byRow(found->second.size() / sizeof(double));
    for (std::size_t i = 0; i < byRow.size(); ++i) {
      byRow[i % positions.count * (byRow.size() / positions.count) + i / positions.count] =
          columns[i];
    }
    transfer.offer(positions, byRow.data());
  }
}

}  // namespace ESR
