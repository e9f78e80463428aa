#include "Resume.hpp"

#include "comm/Collectives.hpp"
#include "comm/Warning.hpp"
#include "iteration/Residuals.hpp"
#include "linalg/Norms.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// Reads a share of a generation's shards, and sends each row to the rank that has it now. All
// methods are collective.
class ShardReader {
 public:
  ShardReader(const VersionSearch& search, const FoundVersion& generation, const System& system)
      : search_(search), generation_(generation), system_(system) {
    std::vector<ShardKey> keys;
    for (int shard = system.rank; shard < generation.shards; shard += system.layout.ranks()) {
      shards_.push_back({shard});
      keys.push_back(Records::rows(shard));
      keys.push_back(Records::locator(static_cast<int>(generation.number), shard));
    }
    const std::vector<std::optional<Bytes>> records =
        search.records().fetch(generation.stamp, keys);
    std::vector<GlobalOrdinal> ids;
    for (std::size_t i = 0; i < shards_.size(); ++i) {
      const std::optional<Bytes>& rows = records[2 * i];
      const std::optional<Bytes>& locator = records[2 * i + 1];
      shards_[i].rows = rows ? rows->size() / sizeof(std::int64_t) : 0;
      for (std::size_t row = 0; row < shards_[i].rows; ++row)
        ids.push_back(loadUnaligned<std::int64_t>(rows->data() + row * sizeof(std::int64_t)));
      if (locator && locator->size() == sizeof(Records::Locator))
        shards_[i].slot = static_cast<int>(unpack<Records::Locator>(spanOf(*locator)).slot);
    }
    owners_.resize(ids.size());
    localRows_.resize(ids.size());
    system.map->getRemoteIndexList(Teuchos::ArrayView<const GlobalOrdinal>(ids),
                                   Teuchos::ArrayView<int>(owners_),
                                   Teuchos::ArrayView<LocalOrdinal>(localRows_));
    for (int rank = 0; rank < system.layout.ranks(); ++rank)
      partition_.push_back({system.layout.rowsOf(rank), rank});
  }

  // Returns whether all ranks got all their rows.
  bool read(SavedVector vector, const Scalars& scalars, const Columns& into) const {
    std::vector<ShardKey> keys;
    keys.reserve(shards_.size());
    for (const Shard& shard : shards_) {
      keys.push_back(shard.slot
                         ? Records::inSlot(system_.method, vector.index, *shard.slot, shard.number)
                         : Records::vector(system_.method, vector, scalars, shard.number));
    }
    const std::vector<std::optional<Bytes>> records =
        search_.records().fetch(generation_.stamp, keys);
    RowTransfer transfer(partition_, system_.width());
    for (std::size_t i = 0, first = 0; i < shards_.size(); first += shards_[i++].rows) {
      // In a slot, a column may have the halo after it.
      const std::size_t stride =
          records[i] ? records[i]->size() / sizeof(Scalar) / system_.width() : 0;
      for (std::size_t row = 0; row < shards_[i].rows && stride >= shards_[i].rows; ++row) {
        if (owners_[first + row] < 0) continue;
        transfer.offer({system_.layout.starts[owners_[first + row]] + localRows_[first + row], 1},
                       reinterpret_cast<const Scalar*>(records[i]->data()) + row, 1, stride);
      }
    }
    return transfer.deliver(system_.comm, into, 0);
  }

 private:
  struct Shard {
    int number;
    std::size_t rows = 0;
    std::optional<int> slot = {};  // in a ring
  };

  const VersionSearch& search_;
  const FoundVersion& generation_;
  const System& system_;
  std::vector<Shard> shards_;
  std::vector<int> owners_;  // of their rows, end to end
  std::vector<LocalOrdinal> localRows_;
  Adoption partition_;
};

// Tests a version that was never flushed. A slot may still hold an older one that is sound in
// itself, but that does not fit the scalars that were flushed with the iteration's number.
bool isWhole(System& system, const State& state) {
  Iteration& iteration = *system.iteration;
  if (Cycles* cycles = iteration.cycles())
    return iteration.vectorsMatch(state, Precision::tight()) && cycles->latestMatches(state);
  if (system.method.vectors[Method::residual].saved == Method::Saved::Never)
    return iteration.vectorsMatch(state, Precision::tight());
  // Under another preconditioner the method restarts, and its own vectors cannot be tested.
  return normMatches(system, state) && (!iteration.preconditionerMatches(state) ||
                                        (iteration.vectorsMatch(state, Precision::moderate()) &&
                                         iteration.invariantsHold(state)));
}

// Collective. The row sizes of a matrix-free operator are estimates, in which a large row spills
// into its neighbours. A misfit may hide there.
bool rowSizesAreKnown(const System& system) {
  if (!system.matrix.is_null()) return true;
  const OwnedColumns sizes = system.product.rowSizes();
  PerColumn extremes{
      largestOverRows(system.rows(), [&](int row) { return absolute(sizes(row, 0)); }),
      largestOverRows(system.rows(), [&](int row) { return 1 / absolute(sizes(row, 0)); })};
  extremes = largestOverRanks(system.comm, extremes);
  return extremes[0] * extremes[1] <= 1 / Precision::moderate();
}

// Gives `state`, which has a generation's vectors, its scalars for the solve that `solve` begins.
// Returns the norms of the earlier job's first residual.
PerColumn takeScalars(const Description& description, const SolveState& solve, State& state) {
  const SolveHistory& history = solve.history;
  Scalars& scalars = state.scalars = description.scalars;
  PerColumn initial = description.initialResidual;
  scalars.measureToRegain.resize(scalars.width(), std::numeric_limits<double>::infinity());
  scalars.largestGuess = solve.state.scalars.largestGuess;
  PerColumn factors = history.magnification;
  for (int c = 0; c < scalars.width(); ++c) {
    if (!description.magnification.empty()) factors[c] /= description.magnification[c];
    for (PerColumn* norm : {&initial, &scalars.residualNorm, &scalars.scale})
      (*norm)[c] *= factors[c];
    for (PerColumn* norm : {&scalars.largestResidualNorm, &scalars.explicitScale}) {
      if (!norm->empty()) (*norm)[c] *= factors[c];
    }
    for (PerColumn* square : {&scalars.measure, &scalars.measureToRegain})
      (*square)[c] = (*square)[c] * factors[c] * factors[c];
    const bool sameGuess =
        std::abs(initial[c] - history.initialResidual[c]) <= Precision::tight() * initial[c];
    if (!sameGuess) scalars.largestGuess[c] = std::numeric_limits<double>::infinity();
    // The earlier job may have had another scaling. Only its initial guess cannot be had again.
    const auto rescale = [&](Scaling scaling, PerColumn Scalars::* scale) {
      if (scaling == Scaling::InitialResidual) {
        (scalars.*scale)[c] = initial[c] != 0 ? initial[c] : history.magnification[c];
      } else if (scaling != Scaling::PreconditionedInitialResidual || sameGuess) {
        (scalars.*scale)[c] = (solve.state.scalars.*scale)[c];
      }
    };
    rescale(history.settings.scaling, &Scalars::scale);
    if (solve.system.method.hasCycles)
      rescale(history.settings.cycle.explicitScaling, &Scalars::explicitScale);
  }
  for (const Columns& vectors : state.vectors())
    multiplyRows(vectors, solve.system.rows(), factors);
  return initial;
}

// b may round otherwise on other ranks. A cycle that began at 0 has no x that allows for that, but
// its latest x does.
ResidualGap gapOf(SolveState& solve, const State& state, const PerColumn& initial) {
  System& system = solve.system;
  const double tolerance = solve.history.settings.stopping.tolerance;
  if (!system.method.hasCycles) return residualGap(system, state, tolerance, initial);
  const OwnedColumns sizes(system.rows(), system.width());
  for (int c = 0; c < system.width(); ++c) {
    forEachRowOf(system.rows(), [&](int row) {
      sizes(row, c) = std::max(std::abs(state.solution()(row, c)),
                               std::abs(state.vectors()[Method::latest](row, c)));
    });
  }
  return residualGap(system, state, tolerance, initial, &*sizes);
}

bool load(const VersionSearch& search, const FoundVersion& generation, SolveState& solve) {
  const System& system = solve.system;
  const Description description = descriptionOf(generation);
  // Into a state of its own, so that a failure leaves the caller's initial guess.
  State state = system.newState();
  for (const Columns& vectors : state.vectors()) setZero(vectors);
  const ShardReader reader(search, generation, system);
  for (const SavedVector vector : system.method.saved(ProtectedState::Full, description.scalars)) {
    if (!reader.read(vector, description.scalars, state.vectors()[vector.index])) return false;
  }
  const PerColumn initial = takeScalars(description, solve, state);
  state.setImpliedVectors(system.rows());
  const bool hasResidual = system.method.vectors[Method::residual].saved != Method::Saved::Never;
  if (!hasResidual) computeResidual(solve.system, state.solution(), state.residual());
  const ResidualGap gap = gapOf(solve, state, initial);
  // Only a perfect fit shows that b differs by no more than rounding.
  const bool otherLoad =
      !solve.history.signature.matchesInEveryRow(description.signature, description.rows) &&
      (gap != ResidualGap::Negligible || !hasResidual || !rowSizesAreKnown(system));
  if (generation.unflushed) {
    if (otherLoad || gap != ResidualGap::Negligible || !isWhole(solve.system, state)) return false;
  } else if (otherLoad || gap == ResidualGap::Large) {
    warnOnce(system.rank == 0, "a generation in the pools does not fit this A and b row by row");
    return false;
  }
  solve.state = std::move(state);
  solve.history.initialResidual = initial;
  return true;
}

// Says nothing of what a kill in mid-save leaves.
void warnOfMissingPool(const FoundVersion& generation, const SolveState& solve) {
  if (generation.firstWithoutPool < 0) return;
  const SolveHistory& history = solve.history;
  const PoolDirectory directory(
      {history.pools.directories.isOnePath() ? history.settings.nvram.directory : "",
       {},
       false,
       {}});
  warnOnce(solve.system.rank == 0,
           directory.pathOf({0, generation.epoch, generation.firstWithoutPool}) + " is missing");
}

// Those of an earlier epoch are left over from a solve that was told to start afresh.
void refuseOtherScalars(const std::vector<FoundVersion>& generations,
                        const std::string& directory) {
  const auto newest =
      std::max_element(generations.begin(), generations.end(),
                       [](const auto& a, const auto& b) { return a.epoch < b.epoch; });
  if (newest != generations.end()) requireOwnScalar(descriptionOf(*newest).scalar, directory);
}

}  // namespace

GenerationFormat formatFor(const SolveState& solve) {
  return GenerationFormat({&solve.system.method}, [&](const Description& description) {
    return description.rows == static_cast<std::int64_t>(solve.system.layout.starts.back()) &&
           description.scalars.width() == solve.system.width() &&
           solve.history.signature.matches(description.signature);
  });
}

bool loadFurthestGeneration(const VersionSearch& search, SolveState& solve) {
  refuseOtherScalars(search.versions(), solve.history.settings.nvram.directory);
  const bool leader = solve.system.rank == 0;
  Retained& retained = solve.history.pools.retained;
  const auto take = [&](const FoundVersion& generation) {
    if (descriptionOf(generation).scalar != scalarName) return false;
    const bool loaded = load(search, generation, solve);
    if (!loaded && !generation.unflushed) retained.add(generation.stamp, generation.number);
    return loaded;
  };
  const FoundVersion* resumed = search.takeFurthest(take, retained);
  for (const FoundVersion& generation : search.versions()) {
    if (&generation == resumed) break;
    warnOfMissingPool(generation, solve);
  }
  if (resumed == nullptr && !(search.versions().empty() && retained.files.empty())) {
    warnOnce(leader, "no generation in " + solve.history.settings.nvram.directory + " has " +
                         solve.system.method.listVectors("and") +
                         " for all rows, so the solve starts afresh");
  }
  if (!retained.groups.empty()) {
    warnOnce(leader, "the pools that reach iteration " +
                         std::to_string(retained.groups.front().furthest) +
                         " stay until this solve has passed it, in case they can be made whole");
  }
  return resumed != nullptr;
}

}  // namespace ESR::ESR_INSTANCE
