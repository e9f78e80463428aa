#include "Persistence.hpp"

#include "PoolPolicy.hpp"
#include "Resume.hpp"
#include "comm/Collectives.hpp"
#include "comm/Evidence.hpp"
#include "comm/Warning.hpp"

namespace ESR::ESR_INSTANCE {

bool Persistence::resume(SolveState& solve, Directories known, std::optional<int> activity) {
  solve.history.jobEpoch = job_.epoch();
  Directories& used = solve.history.pools.directories;
  if (settings_.onStorageRanks) {
    used.addThoseOnServers(job_, settings_.directory);
  } else {
    // Those of dead ranks count for as long as the living keep theirs.
    if (onAllRanks(job_.libraryComm(),
                   known.of(job_.launchRank()) == absoluteDirectory(settings_.directory)))
      used = std::move(known);
    used.addThoseOfWorkers(job_, settings_.directory);
    used.addThoseOfSpares(job_, activity);
  }
  const PoolSet set = setOf(solve.history.pools);
  const VersionSearch search(set.comm, set.toSearch(), formatFor(solve));
  search.takeOver(set);
  return settings_.resume && loadFurthestGeneration(search, solve);
}

std::optional<int> Persistence::furthestSaved(SolveState& solve) const {
  if (!settings_.resume) return std::nullopt;
  const PoolSet set = setOf(solve.history.pools);
  const VersionSearch search(set.comm, set.toSearch(), formatFor(solve), Scrutiny::Records);
  for (const FoundVersion& generation : search.versions()) {
    if (descriptionOf(generation).scalar != scalarName) continue;
    // A retained one beyond this solve is one that it could not resume from.
    const auto iteration = static_cast<int>(generation.number);
    const bool refused = set.history.retained.has(generation.stamp) &&
                         iteration > solve.history.resumedFrom.value_or(-1);
    if (generation.missingShards.empty() && !refused) return iteration;
  }
  return std::nullopt;
}

std::unique_ptr<Policy> Persistence::beginPools(SolveState& solve, bool atStart) {
  const System& system = solve.system;
  PoolHistory& history = solve.history.pools;
  history.epoch += job_.epoch() - std::exchange(solve.history.jobEpoch, job_.epoch());
  if (settings_.oneSided) Evidence::record(Evidence::Kind::Fragile);
  if (!atStart && !settings_.onStorageRanks)
    history.directories.addThoseOfWorkers(job_, settings_.directory);
  const PoolSet set = setOf(history);
  const auto writer = std::make_shared<VersionWriter>(set, set.toWrite(system.plan.mirrors),
                                                      system.domains, system.plan.mirrors);
  std::unique_ptr<PoolPolicy> policy = settings_.invariant
                                           ? makeInvariantPolicy(solve, writer)
                                           : std::make_unique<PoolPolicy>(solve, writer);
  PoolPlan plan;
  policy->reserve(plan);
  medium_.reserveForStaged(*writer, plan);
  std::string error = writer->pools.open(plan);
  error = firstMessage(system.comm, atStart && error.empty() ? set.whyNoSnapshots() : error);
  allPoolsStand_ = error.empty();
  if (!allPoolsStand_ && atStart) {
    writer->pools.close();
    set.remove({history.epoch, 0, history.stamp});
    throw InvalidInput("ESR: " + error);
  }
  if (!allPoolsStand_)
    warnOnce(system.rank == 0, error + ". The solve goes on, with less protection");
  medium_.moveStagedTo(*writer);
  policy->adopt(solve.state);
  return policy;
}

void Persistence::removeOlderPools(SolveState& solve) {
  medium_.forgetLost();
  // If the new ones are incomplete, a relaunch is better off with the old.
  if (onAllRanks(job_.libraryComm(), allPoolsStand_ && !solve.generations->policy().hasFailed()))
    setOf(solve.history.pools).remove({solve.history.pools.epoch - 1});
}

void Persistence::removePassedPools(SolveState& solve) {
  const Generation& standing = solve.generations->standing();
  // No other kind of generation can be resumed from.
  if (standing.contents == ProtectedState::Full &&
      solve.history.pools.retained.releaseUpTo(standing.iteration()))
    removeOlderPools(solve);
}

ShardKey Persistence::keyOfLost(const Method& method, SavedVector vector, const Scalars& scalars,
                                int shard) const {
  const ShardKey locator = Records::locator(scalars.iteration, shard);
  if (!medium_.has(locator)) return Records::vector(method, vector, scalars, shard);
  return Records::inSlot(method, vector.index,
                         static_cast<int>(unpack<Records::Locator>(medium_.read(locator)).slot),
                         shard);
}

bool Persistence::covers(const std::vector<int>& lost, const Method& method, const Scalars& scalars,
                         ProtectedState contents) const {
  std::vector<double> finders;
  for (const int shard : lost) {
    for (const SavedVector vector : method.saved(contents, scalars))
      finders.push_back(medium_.has(keyOfLost(method, vector, scalars, shard)) ? 1 : 0);
  }
  sumOverRanks(job_.libraryComm(), finders);
  return std::count(finders.begin(), finders.end(), 0.0) == 0;
}

void Persistence::offer(const Layout& layout, const Method& method, SavedVector vector,
                        const Scalars& scalars, RowTransfer& transfer) const {
  for (int shard = 0; shard < layout.ranks(); ++shard) {
    const ShardKey key = keyOfLost(method, vector, scalars, shard);
    if (!medium_.has(key)) continue;
    const ByteSpan columns = medium_.read(key);  // In a slot, each may have the halo after it.
    transfer.offer(layout.rowsOf(shard), reinterpret_cast<const Scalar*>(columns.data), 1,
                   columns.size / sizeof(Scalar) / scalars.width());
  }
}

}  // namespace ESR::ESR_INSTANCE
