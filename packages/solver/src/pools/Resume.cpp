#include "Resume.hpp"

#include <set>

#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "comm/Warning.hpp"
#include "iteration/Residuals.hpp"
#include "linalg/Compatibility.hpp"
#include "linalg/Norms.hpp"
#include "solver/InvariantPolicy.hpp"
#include "solver/SolveState.hpp"

namespace ESR {
namespace {

// Rows of x, r and p, each row's values side by side.
struct Rows {
  std::vector<GlobalOrdinal> ids;
  std::vector<double> values;
};

template <class Archive>
void transfer(Archive& archive, Rows& rows) {
  archive(rows.ids, rows.values);
}

constexpr std::array fields{Field::X, Field::R, Field::P};

bool appendShard(PoolDirectory& directory, const PoolName& pool, int iteration, int shard,
                 std::size_t width, Rows& rows) {
  const std::optional<Bytes> ids = directory.read(pool, Records::rows(shard));
  if (!ids) return false;
  const std::size_t count = ids->size() / sizeof(std::int64_t);
  const std::size_t first = rows.values.size();
  for (std::size_t row = 0; row < count; ++row) {
    rows.ids.push_back(loadUnaligned<std::int64_t>(ids->data() + row * sizeof(std::int64_t)));
  }
  rows.values.resize(first + count * fields.size() * width);
  for (std::size_t f = 0; f < fields.size(); ++f) {
    const std::optional<Bytes> bytes =
        directory.read(pool, Records::vectors(fields.at(f), iteration, shard));
    if (!bytes || bytes->size() != count * width * sizeof(double)) return false;
    for (std::size_t i = 0; i < count * width; ++i) {
      rows.values[first + (i % count * fields.size() + f) * width + i / count] =
          loadUnaligned<double>(bytes->data() + i * sizeof(double));
    }
  }
  return true;
}

// Collective. Sends each row to the rank that has it now, and tells whether all ranks got all.
bool distribute(const Rows& rows, const System& system, const Slot& slot) {
  const std::size_t perRow = fields.size() * system.width();
  std::vector<int> owners(rows.ids.size());
  system.map->getRemoteIndexList(Teuchos::ArrayView<const GlobalOrdinal>(rows.ids),
                                 Teuchos::ArrayView<int>(owners));
  std::map<int, Rows> parcels;
  for (std::size_t i = 0; i < owners.size(); ++i) {
    if (owners[i] < 0) continue;
    Rows& parcel = parcels[owners[i]];
    parcel.ids.push_back(rows.ids[i]);
    parcel.values.insert(parcel.values.end(), &rows.values[i * perRow],
                         &rows.values[i * perRow] + perRow);
  }
  SparseExchange exchange;
  for (const auto& [owner, parcel] : parcels) exchange.post(owner, 0, pack(parcel));

  std::vector<bool> arrived(system.rows());
  for (const Message& message : exchange.deliver(system.comm)) {
    const auto parcel = unpack<Rows>(spanOf(message.body));
    auto value = parcel.values.begin();
    for (const GlobalOrdinal id : parcel.ids) {
      const int row = system.map->getLocalElement(id);
      arrived[row] = true;
      for (const Columns& vectors : {slot.x, slot.r, slot.p}) {
        for (int c = 0; c < system.width(); ++c) vectors(row, c) = *value++;
      }
    }
  }
  return onAllRanks(system.comm, std::find(arrived.begin(), arrived.end(), false) == arrived.end());
}

// Tests a version that was never flushed. A slot may still hold an older one that is sound in
// itself, but that does not have the norm and the ρ that were flushed with the iteration's number.
bool isWhole(System& system, const State& state) {
  // Under another preconditioner only x and r are used, and p cannot be tested.
  return normMatches(system, state) &&
         (!preconditionerMatches(system, state) ||
          (directionMatches(system, state) && directionIsConjugate(system, state)));
}

// Collective. The row sizes of a matrix-free operator are estimates, in which a large row spills
// into its neighbours. A misfit may hide there.
bool rowSizesAreKnown(const System& system) {
  if (!system.matrix.is_null()) return true;
  const OwnedColumns sizes = system.product.rowSizes();
  PerColumn extremes{0, 0};
  for (int row = 0; row < system.rows(); ++row) {
    extremes[0] = std::max(extremes[0], sizes(row, 0));
    extremes[1] = std::max(extremes[1], 1 / sizes(row, 0));
  }
  extremes = largestOverRanks(system.comm, extremes);
  return extremes[0] * extremes[1] <= 1e8;
}

// Gives `state`, which has a generation's vectors, its scalars for the solve that `solve` begins.
// Returns the norms of the earlier job's first residual.
PerColumn takeScalars(const Description& description, const SolveState& solve, State& state) {
  const SolveHistory& history = solve.history;
  Scalars& scalars = state.scalars = description.scalars;
  PerColumn initial = description.initialResidual;
  scalars.rhoToRegain.resize(scalars.width(), std::numeric_limits<double>::infinity());
  scalars.largestGuess = solve.state.scalars.largestGuess;
  PerColumn factors = history.magnification;
  for (int c = 0; c < scalars.width(); ++c) {
    if (!description.magnification.empty()) factors[c] /= description.magnification[c];
    for (PerColumn* norm : {&initial, &scalars.residualNorm, &scalars.scale})
      (*norm)[c] *= factors[c];
    for (PerColumn* square : {&scalars.rho, &scalars.rhoToRegain})
      (*square)[c] = (*square)[c] * factors[c] * factors[c];
    // The earlier job may have had another scaling. Only its initial guess cannot be had again.
    const Scaling scaling = history.settings.scaling;
    const bool sameGuess = std::abs(initial[c] - history.initialResidual[c]) <= 1e-10 * initial[c];
    if (!sameGuess) scalars.largestGuess[c] = std::numeric_limits<double>::infinity();
    if (scaling == Scaling::InitialResidual) {
      scalars.scale[c] = initial[c] != 0 ? initial[c] : history.magnification[c];
    } else if (scaling != Scaling::PreconditionedInitialResidual || sameGuess) {
      scalars.scale[c] = solve.state.scalars.scale[c];
    }
  }
  for (const Columns& vectors : {state.vectors().x, state.vectors().r, state.vectors().p})
    multiplyRows(vectors, solve.system.rows(), factors);
  return initial;
}

bool load(const FoundGeneration& generation, const std::vector<FoundPool>& pools,
          const PoolDirectories& directories, SolveState& solve) {
  const System& system = solve.system;
  const Description& description = generation.description;
  Rows rows;
  bool read = true;
  for (int shard = 0; shard < description.shards; ++shard) {
    const FoundPool& pool = pools[generation.poolOfShard[shard]];
    if (pool.finder != system.rank) continue;
    read = read && appendShard(*directories[pool.directory], pool.listing.name,
                               description.scalars.iteration, shard, system.width(), rows);
  }
  // Into a state of its own, so that a failure leaves the caller's initial guess.
  State state(State::inRam(system.product, system.width()));
  if (!onAllRanks(system.comm, read) || !distribute(rows, system, state.vectors())) return false;
  const PerColumn initial = takeScalars(description, solve, state);
  const ResidualGap gap =
      residualGap(solve.system, state, solve.history.settings.stopping.tolerance, initial);
  // Only a perfect fit shows that b differs by no more than rounding.
  const bool otherLoad =
      !solve.history.signature.matchesInEveryRow(description.signature, description.rows) &&
      (gap != ResidualGap::Negligible || !rowSizesAreKnown(system));
  if (isUnflushed(generation, pools)) {
    if (otherLoad || gap != ResidualGap::Negligible || !isWhole(solve.system, state)) return false;
  } else if (otherLoad || gap == ResidualGap::Large) {
    warnOnce(system.rank == 0, "a generation in the pools does not fit this A and b row by row");
    return false;
  }
  solve.state = std::move(state);
  solve.history.initialResidual = initial;
  return true;
}

// Why the newest generation will not do, or nothing if that is what a kill in mid-save leaves.
std::string explainGap(const FoundGeneration& generation, const std::vector<FoundPool>& pools,
                       const SolveState& solve) {
  const SolveHistory& history = solve.history;
  std::set<int> owners;
  for (const FoundPool& pool : pools) {
    if (pool.listing.name.epoch == generation.epoch && pool.listing.name.snapshot == 0)
      owners.insert(pool.listing.name.owner);
  }
  for (const int shard : generation.missingShards()) {
    if (owners.count(shard) != 0) continue;
    const bool onePath = history.pools.places.directories.isOnePath();
    const std::string directory = onePath ? history.settings.nvram.directory : "";
    return LocalDirectory({directory, {}, false, {}}).pathOf({0, generation.epoch, shard}) +
           " is missing";
  }
  return {};
}

// A kill in mid-save leaves a generation incomplete for good, with all its pools at hand.
bool mayBecomeWhole(const FoundGeneration& generation, const std::vector<FoundPool>& pools) {
  std::set<int> sound;
  for (const FoundPool& pool : pools) {
    const PoolListing& listing = pool.listing;
    if (listing.stamp == generation.stamp && listing.health == PoolHealth::Sound &&
        listing.name.snapshot == 0)
      sound.insert(listing.name.owner);
  }
  return static_cast<std::int64_t>(sound.size()) < generation.description.shards;
}

}  // namespace

std::vector<FoundPool> findPools(MPI_Comm comm, const PoolDirectories& directories,
                                 Scrutiny scrutiny) {
  std::vector<FoundPool> mine;
  for (std::size_t directory = 0; directory < directories.size(); ++directory) {
    for (FoundPool& pool : examine(*directories[directory], scrutiny)) {
      pool.finder = rankIn(comm);
      pool.directory = static_cast<int>(directory);
      mine.push_back(std::move(pool));
    }
  }
  SparseExchange exchange;
  if (!mine.empty()) exchange.post(0, 0, pack(mine));
  std::vector<FoundPool> all;
  std::set<std::tuple<std::string, std::uint64_t, PoolHealth>>
      seen;  // several nodes may see one file
  for (const Message& message : exchange.deliver(comm)) {
    for (FoundPool& pool : unpack<std::vector<FoundPool>>(spanOf(message.body))) {
      if (seen.insert({pool.path, pool.listing.stamp, pool.listing.health}).second)
        all.push_back(std::move(pool));
    }
  }
  return broadcast(comm, 0, all);
}

void refuseForeignPools(const std::vector<FoundPool>& pools, const std::string& runName) {
  for (const FoundPool& pool : pools) {
    refuseIfForeign(pool.listing, pool.path, runName);
  }
}

bool isOfSystem(const FoundGeneration& generation, const SolveState& solve) {
  const Description& description = generation.description;
  return description.rows == static_cast<std::int64_t>(solve.system.layout.starts.back()) &&
         description.scalars.width() == solve.system.width() &&
         solve.history.signature.matches(description.signature);
}

bool loadFurthestGeneration(const std::vector<FoundPool>& pools, const PoolDirectories& directories,
                            SolveState& solve) {
  const bool leader = solve.system.rank == 0;
  Retained& retained = solve.history.pools.places.retained;
  std::optional<std::uint64_t> resumed;
  bool anyUnused = false;
  for (const FoundGeneration& generation : generationsIn(pools)) {
    if (!isOfSystem(generation, solve)) continue;
    if (generation.resumable() && load(generation, pools, directories, solve)) {
      resumed = generation.stamp;
      break;
    }
    anyUnused = true;
    const bool misfit = generation.resumable() && !isUnflushed(generation, pools);
    if ((misfit || mayBecomeWhole(generation, pools)) && !retained.has(generation.stamp))
      retained.groups.push_back(
          {generation.stamp, static_cast<std::uint64_t>(generation.description.scalars.iteration)});
    const std::string gap = explainGap(generation, pools, solve);
    if (!gap.empty()) warnOnce(leader, gap);
  }
  for (const FoundPool& pool : pools) {
    if (pool.listing.health == PoolHealth::Sound) continue;
    anyUnused = true;
    const bool superseded =
        pool.listing.health == PoolHealth::Damaged && pool.listing.stamp == resumed;
    if (!superseded) retained.files.push_back(pool.listing.name.text());
    warnOnce(leader, pool.path + " is damaged" + (superseded ? "" : ", and is left in place"));
  }
  if (!resumed && anyUnused) {
    warnOnce(leader, "no generation in " + solve.history.settings.nvram.directory +
                         " has x, r and p for all rows, so the solve starts afresh");
  }
  if (!retained.groups.empty()) {
    warnOnce(leader, "the pools that reach iteration " +
                         std::to_string(retained.groups.front().furthest) +
                         " stay until this solve has passed it, in case they can be made whole");
  }
  return resumed.has_value();
}

}  // namespace ESR
