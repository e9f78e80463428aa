#include "app/Placing.hpp"

#include <unordered_set>

#include "Shares.hpp"
#include "comm/Collectives.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"

namespace ESR {
namespace {

// Collective. What `numbers` has for the rows of one map, for those of another.
std::vector<BlockId> lookUp(const std::vector<BlockId>& numbers,
                            const Teuchos::RCP<const Map>& from,
                            const Teuchos::RCP<const Map>& to) {
  const OwnedColumns here(numbers.size(), 1);
  std::copy(numbers.begin(), numbers.end(), (*here).data());
  const OwnedColumns there(localRows(*to), 1);
  copyIn(*redistribute(asTpetra(from, *here), to), *there);
  return {(*there).data(), (*there).data() + (*there).size()};
}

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
  std::vector<GlobalOrdinal> rowsAt(int index, const Positions& positions) const {
    return globalRowsOf(unpackRowInfo(store.load(entryOfMap(index), positions)));
  }

  // Those of the variables on one map, or on all.
  std::vector<Tie> ties(int index = -1) const {
    std::vector<Tie> found;
    for (int i = 0; i < static_cast<int>(variables.size()); ++i) {
      if (mapOf(i) < 0 || (index >= 0 && mapOf(i) != index)) continue;
      int target = variables[i].tiedTo >= 0 ? mapOf(variables[i].tiedTo) : -1;
      if (target < 0 && variables[i].kind == Kind::Graph) target = version.objects[i].maps.at(1);
      target = withoutGhosts(target);
      if (target >= 0 && target != mapOf(i) && !version.maps[target].replicated)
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
      if (hasGraph_ || !graph.covers(layoutOf(index))) continue;
      leader_ = index;
      hasGraph_ = true;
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
      return placeWithGhosts(index, owned);
    }
    Positions share =
        shareLike(leadersShare_, layoutOf(leader_), kept.layout, version.rowBlockSize, job);
    if (const std::vector<Tie> own = ties(index); !own.empty()) {
      place(own.front().target);
      if (!placings_[own.front().target].map.is_null()) share = followTie(own.front(), share);
    }
    placings_[index] = placingOf(index, followChoice(index, share).value_or(share));
  }

  void placeLeader() {
    const Layout& layout = layoutOf(leader_);
    const bool rescued = !mapOfX.is_null() && leader_ == version.mapOfX;
    leadersShare_ = planShare(job, layout, version.rowBlockSize, store, entryOfMap(leader_),
                              hasGraph_ && !rescued ? &graph : nullptr);
    Placing& placing = placings_[leader_] = placingOf(leader_, leadersShare_);
    if (rescued) {
      leadersShare_.clear();
      for (const BlockId position : lookUp(positionsIn(placing.positions), placing.map, mapOfX))
        appendPosition(leadersShare_, position);
      placing = {mapOfX, leadersShare_};
    }
    if (const std::optional<Positions> chosen = followChoice(leader_, leadersShare_))
      placing = placingOf(leader_, leadersShare_ = *chosen);
  }

  Placing placingOf(int index, const Positions& share) const {
    return placingOf(index, rowsAt(index, share), positionsIn(share));
  }

  // In a map with overlap, a rank may adopt a row that it has.
  Placing placingOf(int index, const std::vector<GlobalOrdinal>& rows,
                    const std::vector<BlockId>& positions) const {
    Placing placing;
    std::vector<GlobalOrdinal> ids;
    std::unordered_set<GlobalOrdinal> seen;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!seen.insert(rows[i]).second) continue;
      ids.push_back(rows[i]);
      appendPosition(placing.positions, positions[i]);
    }
    placing.map = makeMap(ids, version.maps[index].indexBase, comm);
    return placing;
  }

  GlobalRows referencesAt(const Tie& tie, const Positions& positions) const {
    const std::vector<GlobalOrdinal> ids = rowsAt(mapOf(tie.variable), positions);
    return variables[tie.variable].references(store.load(entryOfObject(tie.variable), positions),
                                              ids);
  }

  Positions followTie(const Tie& tie, const Positions& share) const {
    const Layout& layout = layoutOf(mapOf(tie.variable));
    const Positions lost = lostPartOf(share, layout, job);
    const GlobalRows named = referencesAt(tie, lost);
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
          rowsAt(index, lostPartOf(share, layoutOf(index), job));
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

  // What this rank's adopted rows refer to: the tied ones, or else those of the solve's graph.
  std::vector<GlobalOrdinal> newGhostsFor(int owned) const {
    std::vector<GlobalOrdinal> ghosts;
    const auto add = [&](const GlobalRows& rows) {
      ghosts.insert(ghosts.end(), rows.columns.begin(), rows.columns.end());
    };
    const auto adoptedIn = [&](int index) {
      return lostPartOf(placings_[index].positions, layoutOf(index), job);
    };
    bool tied = false;
    for (const Tie& tie : ties()) {
      if (tie.target != owned || placings_[mapOf(tie.variable)].map.is_null()) continue;
      add(referencesAt(tie, adoptedIn(mapOf(tie.variable))));
      tied = true;
    }
    if (!tied && hasGraph_ && owned == leader_) {
      const Positions adopted = adoptedIn(owned);
      add(graph.load(adopted, rowsAt(owned, adopted)));
    }
    std::sort(ghosts.begin(), ghosts.end());
    ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
    const std::vector<int> owners = ownersIn(*placings_[owned].map, ghosts.data(), ghosts.size());
    std::vector<GlobalOrdinal> remote;
    for (std::size_t i = 0; i < ghosts.size(); ++i) {
      if (owners[i] >= 0 && owners[i] != job.rank()) remote.push_back(ghosts[i]);
    }
    return remote;
  }

  // For each of this rank's rows of `owned`, where its owner had it in the map with ghosts.
  std::vector<BlockId> ownersPositions(int index, int owned) const {
    const Placing& placing = placings_[owned];
    const OwnedColumns indices(localRows(*placing.map), 1);
    unpackVectors(store.load(entryOfOwnedRows(index), placing.positions), *indices, 0);
    std::vector<BlockId> positions = positionsIn(placing.positions);
    for (std::size_t row = 0; row < positions.size(); ++row) {
      positions[row] = layoutOf(index).starts[layoutOf(owned).rankAt(positions[row])] +
                       static_cast<BlockId>((*indices)(row, 0));
    }
    return positions;
  }

  // The rank whose rows this one goes on with, or -1.
  int predecessorIn(int owned) const {
    const Layout& layout = layoutOf(owned);
    if (const int self = indexOf(layout.owners, job.launchRank()); self >= 0) return self;
    const Positions lost = lostPartOf(placings_[owned].positions, layout, job);
    const int first = lost.empty() ? -1 : layout.rankAt(lost.front().first);
    return first >= 0 && lost.front().count == layout.rowsOf(first).count ? first : -1;
  }

  // A ghost's copy may be out of date, so each new row gets the value that its owner had.
  void placeWithGhosts(int index, int owned) {
    const Map& ownedMap = *placings_[owned].map;
    const std::vector<BlockId> ofOwned = ownersPositions(index, owned);
    const int before = predecessorIn(owned);
    const Positions old = before < 0 ? Positions() : Positions{layoutOf(index).rowsOf(before)};
    std::vector<GlobalOrdinal> rows = rowsAt(index, old);
    std::vector<BlockId> positions = positionsIn(old);
    std::size_t ownedFirst = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const int row = ownedMap.getLocalElement(rows[i]);
      if (row < 0) continue;
      if (std::exchange(positions[i], ofOwned[row]) == ofOwned[row] && row == static_cast<int>(i))
        ++ownedFirst;
    }
    // A map that began with the owned rows does so again.
    const bool fitted = before < 0 || ownedFirst == layoutOf(owned).rowsOf(before).count;
    const std::vector<GlobalOrdinal> ownedRows = globalRowsOf(ownedMap);
    rows.insert(fitted ? rows.begin() : rows.end(), ownedRows.begin(), ownedRows.end());
    positions.insert(fitted ? positions.begin() : positions.end(), ofOwned.begin(), ofOwned.end());

    const std::vector<GlobalOrdinal> ghosts = newGhostsFor(owned);
    const std::vector<BlockId> ofGhosts =
        lookUp(ofOwned, placings_[owned].map, makeMap(ghosts, ownedMap.getIndexBase(), comm));
    rows.insert(rows.end(), ghosts.begin(), ghosts.end());
    positions.insert(positions.end(), ofGhosts.begin(), ofGhosts.end());
    placings_[index] = placingOf(index, rows, positions);
  }

  std::vector<Placing> placings_;
  std::vector<bool> begun_;
  int leader_ = -1;
  bool hasGraph_ = false;  // on the leader
  Positions leadersShare_;
};

}  // namespace

std::vector<Placing> placeMaps(const PlacingSources& sources) {
  return Placer(sources).run();
}

}  // namespace ESR
