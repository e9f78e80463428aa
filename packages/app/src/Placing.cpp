#include "app/Placing.hpp"

#include <set>

#include "CommittedMap.hpp"
#include "comm/Collectives.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// The rank that is named most often, and of several the first. Negative ones do not count.
int mostNamed(const int* first, const int* end, int otherwise) {
  std::ptrdiff_t most = 0;
  for (const int* rank = first; rank != end; ++rank) {
    const std::ptrdiff_t count = *rank < 0 ? 0 : std::count(rank, end, *rank);
    if (count > most) otherwise = *rank;
    most = std::max(most, count);
  }
  return otherwise;
}

class Placer : private PlacingSources {
 public:
  explicit Placer(const PlacingSources& sources)
      : PlacingSources(sources), placings_(version.maps.size()), begun_(version.maps.size()) {}

  std::vector<Placing> run() {
    chooseLeader();
    if (leader_ >= 0) place(leader_);
    for (int index = 0; index < maps(); ++index) place(index);
    if (graphEntry_ && !deadOwners(layoutOf(leader_), job).empty())
      graph.follow(*graphEntry_, *placings_[leader_].map, placings_[leader_].positions,
                   replication);
    return placings_;
  }

 private:
  struct Tie {
    int variable;
    int target;  // a map without ghosts
  };

  int maps() const { return static_cast<int>(version.maps.size()); }
  const Layout& layoutOf(int index) const { return version.maps[index].layout; }
  int mapOf(int variable) const {
    const std::vector<int>& all = version.objects[variable].maps;
    return all.empty() ? -1 : all[0];
  }
  int withoutGhosts(int index) const {
    return index >= 0 && version.ownedPartOf[index] >= 0 ? version.ownedPartOf[index] : index;
  }
  CommittedMap committed(int index) const { return {*this, index}; }

  // Those of the variables on one map, with or without ghosts, or on all.
  std::vector<Tie> ties(int index = -1) const {
    std::vector<Tie> found;
    for (int i = 0; i < static_cast<int>(variables.size()); ++i) {
      if (mapOf(i) < 0 || (index >= 0 && withoutGhosts(mapOf(i)) != index)) continue;
      int target = variables[i].tiedTo >= 0 ? mapOf(variables[i].tiedTo) : -1;
      if (target < 0 && variables[i].kind == Kind::Graph) target = version.objects[i].maps.at(1);
      target = withoutGhosts(target);
      if (target >= 0 && target != withoutGhosts(mapOf(i)) && !version.maps[target].replicated)
        found.push_back({i, target});
    }
    return found;
  }

  void chooseLeader() {
    std::vector<int> candidates;
    for (int index = 0; index < maps(); ++index) {
      if (!version.maps[index].replicated && withoutGhosts(index) == index)
        candidates.push_back(index);
    }
    std::stable_partition(candidates.begin(), candidates.end(),
                          [&](int index) { return ties(index).empty(); });
    if (indexOf(candidates, version.mapOfX) >= 0) candidates = {version.mapOfX};
    if (!candidates.empty()) leader_ = candidates.front();
    for (const int index : candidates) {
      graphEntry_ = graph.entryFor(index, layoutOf(index));
      if (!graphEntry_) continue;
      leader_ = index;
      break;
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): once for each map.
  void place(int index) {
    if (begun_[index]) return;
    begun_[index] = true;
    const KeptMap& kept = version.maps[index];
    if (kept.replicated) {
      const BlockRange all = kept.layout.rowsOf(0);
      placings_[index] = {
          Teuchos::rcp(new const Map(all.count, kept.indexBase, comm, Tpetra::LocallyReplicated)),
          {all}};
      return;
    }
    if (index == leader_) return placeLeader();
    if (const int owned = withoutGhosts(index); owned != index) {
      place(owned);
      for (const Tie& tie : ties()) {
        if (tie.target == owned) place(mapOf(tie.variable));
      }
      placings_[index] = committed(index).placingAround(placings_[owned], neededBeside(index));
      return;
    }
    Positions share =
        shareLike(leadersShare_, layoutOf(leader_), kept.layout, version.rowBlockSize, job);
    if (const std::vector<Tie> own = ties(index); !own.empty()) {
      place(own.front().target);
      if (!placings_[own.front().target].map.is_null()) share = followTie(own.front(), share);
    }
    placings_[index] = committed(index).placing(followChoice(index, share).value_or(share));
  }

  void placeLeader() {
    const Layout& layout = layoutOf(leader_);
    const bool rescued = !mapOfX.is_null() && leader_ == version.mapOfX;
    GraphLoader loadGraph;
    if (graphEntry_ && !rescued) {
      loadGraph = [this, entry = *graphEntry_](const Positions& positions, const auto& ids) {
        return graph.load(entry, positions, ids);
      };
    }
    leadersShare_ =
        planShare(job, layout, version.rowBlockSize, store, entryOfMap(leader_), loadGraph);
    Placing& placing = placings_[leader_] = committed(leader_).placing(leadersShare_);
    if (rescued) {
      leadersShare_.clear();
      for (const BlockId position : lookUp(positionsIn(placing.positions), placing.map, mapOfX))
        appendPosition(leadersShare_, position);
      placing = {mapOfX, leadersShare_};
    }
    if (const std::optional<Positions> chosen = followChoice(leader_, leadersShare_))
      placing = committed(leader_).placing(leadersShare_ = *chosen);
  }

  GlobalRows referencesAt(const Tie& tie, const Positions& positions) const {
    const std::vector<GlobalOrdinal> ids = committed(mapOf(tie.variable)).rowsAt(positions);
    return variables[tie.variable].references(store.load(entryOfObject(tie.variable), positions),
                                              ids);
  }

  Positions followTie(const Tie& tie, const Positions& share) const {
    const int index = mapOf(tie.variable);
    const Layout& layout = layoutOf(withoutGhosts(index));
    const Positions lost = lostPartOf(share, layout, job);
    const GlobalRows named = referencesAt(
        tie, withoutGhosts(index) == index ? lost : committed(index).ownersCopiesOf(lost));
    const std::vector<int> ranks =
        ownersIn(*placings_[tie.target].map, named.columns.data(), named.columns.size());
    std::vector<int> owners;
    for (const BlockRange& range : lost) {
      // Whoever takes the place of a rank has all that it had.
      const bool whole = range.count == layout.rowsOf(layout.rankAt(range.first)).count;
      for (BlockId i = 0; i < range.count; ++i) {
        const std::size_t row = owners.size();
        owners.push_back(whole ? job.rank()
                               : mostNamed(ranks.data() + named.starts[row],
                                           ranks.data() + named.starts[row + 1], job.rank()));
      }
    }
    return redirect(share, layout, owners, job);
  }

  std::optional<Positions> followChoice(int index, const Positions& share) const {
    for (int i = 0; i < static_cast<int>(variables.size()); ++i) {
      if (!variables[i].chooseOwner || withoutGhosts(mapOf(i)) != index) continue;
      const std::vector<GlobalOrdinal> rows =
          committed(index).rowsAt(lostPartOf(share, layoutOf(index), job));
      std::vector<int> owners;
      failTogether(job.libraryComm(), [&] {
        for (const GlobalOrdinal row : rows) {
          const int owner = owners.emplace_back(variables[i].chooseOwner(row, job.rank()));
          if (owner >= 0 && owner < job.size()) continue;
          throw InvalidInput("ESR: row " + std::to_string(row) + " of \"" + variables[i].name +
                             "\" is given to rank " + std::to_string(owner) + ", but there are " +
                             std::to_string(job.size()));
        }
      });
      return redirect(share, layoutOf(index), owners, job);
    }
    return std::nullopt;
  }

  // What this rank's new rows refer to: the tied ones, or else those of the solve's graph. Without
  // either, all that their last owners had.
  std::vector<GlobalOrdinal> neededBeside(int ghosted) const {
    const int owned = withoutGhosts(ghosted);
    std::optional<std::vector<GlobalOrdinal>> needed;
    const auto add = [&](const GlobalRows& rows) {
      if (!needed) needed.emplace();
      needed->insert(needed->end(), rows.columns.begin(), rows.columns.end());
    };
    for (const Tie& tie : ties()) {
      const int index = mapOf(tie.variable);
      if (tie.target != owned || placings_[index].map.is_null()) continue;
      add(referencesAt(tie, newPartOf(placings_[index].positions, layoutOf(index), job)));
    }
    const Positions adopted = lostPartOf(placings_[owned].positions, layoutOf(owned), job);
    if (!needed && graphEntry_ && owned == leader_)
      add(graph.load(*graphEntry_, adopted, committed(owned).rowsAt(adopted)));
    if (needed) return *needed;
    std::set<int> shards;
    for (const BlockRange& range : adopted) shards.insert(layoutOf(owned).rankAt(range.first));
    Positions theirs;
    for (const int shard : shards) theirs.push_back(layoutOf(ghosted).rowsOf(shard));
    return committed(ghosted).rowsAt(theirs);
  }

  std::vector<Placing> placings_;
  std::vector<bool> begun_;
  int leader_ = -1;
  std::optional<int> graphEntry_;  // on the leader
  Positions leadersShare_;
};

}  // namespace

std::vector<Placing> placeMaps(const PlacingSources& sources) {
  return Placer(sources).run();
}

}  // namespace ESR::ESR_INSTANCE
