#include "CommittedMap.hpp"

#include <unordered_set>

#include "comm/Wire.hpp"
#include "linalg/RowBlocks.hpp"

namespace ESR::ESR_INSTANCE {

std::vector<BlockId> lookUp(const std::vector<BlockId>& numbers,
                            const Teuchos::RCP<const Map>& from,
                            const Teuchos::RCP<const Map>& to) {
  // Whatever the scalar, as a float has too few digits.
  Tpetra::Vector<double> here(from);
  Tpetra::Vector<double> there(to);
  std::copy(numbers.begin(), numbers.end(), here.getDataNonConst().begin());
  there.doImport(here, Tpetra::Import<>(from, to), Tpetra::INSERT);
  const auto found = there.getData();
  return {found.begin(), found.end()};
}

std::vector<GlobalOrdinal> CommittedMap::rowsAt(const Positions& positions) const {
  return globalRowsOf(unpackRowInfo(sources_.store.load(entryOfMap(index_), positions)));
}

Placing CommittedMap::placing(const Positions& share) const {
  return placing(rowsAt(share), positionsIn(share));
}

// In a map with overlap, a rank may adopt a row that it has.
Placing CommittedMap::placing(const std::vector<GlobalOrdinal>& rows,
                              const std::vector<BlockId>& positions) const {
  Placing result;
  std::vector<GlobalOrdinal> ids;
  std::unordered_set<GlobalOrdinal> seen;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!seen.insert(rows[i]).second) continue;
    ids.push_back(rows[i]);
    appendPosition(result.positions, positions[i]);
  }
  result.map = makeMap(ids, sources_.version.maps[index_].indexBase, sources_.comm);
  return result;
}

const Layout& CommittedMap::ownedLayout() const {
  return sources_.version.maps[sources_.version.ownedPartOf[index_]].layout;
}

Positions CommittedMap::ownersCopiesOf(const Positions& ofOwned) const {
  const std::vector<BlockId> positions = positionsIn(ofOwned);
  auto position = positions.begin();
  Positions copies;
  forEachBlock(sources_.store.load(entryOfOwnedRows(index_), ofOwned), [&](ByteSpan block) {
    appendPosition(copies, layout().starts[ownedLayout().rankAt(*position++)] +
                               static_cast<BlockId>(loadUnaligned<StoredIndex>(block.data)));
  });
  return copies;
}

// The rank whose rows this one goes on with, or -1.
int CommittedMap::predecessorIn(const Placing& owned) const {
  const Layout& before = ownedLayout();
  if (const int self = indexOf(before.owners, sources_.job.launchRank()); self >= 0) return self;
  const Positions lost = lostPartOf(owned.positions, before, sources_.job);
  const int first = lost.empty() ? -1 : before.rankAt(lost.front().first);
  return first >= 0 && lost.front().count == before.rowsOf(first).count ? first : -1;
}

// A ghost's copy may be out of date, so each new row gets the value that its owner had.
Placing CommittedMap::placingAround(const Placing& owned, std::vector<GlobalOrdinal> wanted) const {
  const std::vector<BlockId> ofOwned = positionsIn(ownersCopiesOf(owned.positions));
  const int before = predecessorIn(owned);
  const Positions old = before < 0 ? Positions() : Positions{layout().rowsOf(before)};
  std::vector<GlobalOrdinal> rows = rowsAt(old);
  std::vector<BlockId> positions = positionsIn(old);
  std::size_t ownedFirst = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const int row = owned.map->getLocalElement(rows[i]);
    if (row < 0) continue;
    if (std::exchange(positions[i], ofOwned[row]) == ofOwned[row] && row == static_cast<int>(i))
      ++ownedFirst;
  }
  // A map that began with the owned rows does so again.
  const bool fitted = before < 0 || ownedFirst == ownedLayout().rowsOf(before).count;
  const std::vector<GlobalOrdinal> ownedRows = globalRowsOf(*owned.map);
  rows.insert(fitted ? rows.begin() : rows.end(), ownedRows.begin(), ownedRows.end());
  positions.insert(fitted ? positions.begin() : positions.end(), ofOwned.begin(), ofOwned.end());

  std::sort(wanted.begin(), wanted.end());
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  const std::vector<int> owners = ownersIn(*owned.map, wanted.data(), wanted.size());
  std::vector<GlobalOrdinal> ghosts;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (owners[i] >= 0 && owners[i] != sources_.job.rank()) ghosts.push_back(wanted[i]);
  }
  const std::vector<BlockId> ofGhosts =
      lookUp(ofOwned, owned.map, makeMap(ghosts, owned.map->getIndexBase(), sources_.comm));
  rows.insert(rows.end(), ghosts.begin(), ghosts.end());
  positions.insert(positions.end(), ofGhosts.begin(), ofGhosts.end());
  return placing(rows, positions);
}

}  // namespace ESR::ESR_INSTANCE
