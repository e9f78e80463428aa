// One of a version's maps, whose rows are in the store. All methods are collective.
#pragma once

#include "Shares.hpp"
#include "app/Placing.hpp"

namespace ESR::ESR_INSTANCE {

class CommittedMap {
 public:
  CommittedMap(const PlacingSources& sources, int index) : sources_(sources), index_(index) {}

  const Layout& layout() const { return sources_.version.maps[index_].layout; }
  std::vector<GlobalOrdinal> rowsAt(const Positions& positions) const;
  Placing placing(const Positions& share) const;

  // The rest are for a map that adds ghosts to another.

  // Where each owner had these positions of that other in this one.
  Positions ownersCopiesOf(const Positions& ofOwned) const;
  // It has the rows of `owned`, its old ghosts, and those of `wanted` that some rank owns.
  Placing placingAround(const Placing& owned, std::vector<GlobalOrdinal> wanted) const;

 private:
  const Layout& ownedLayout() const;
  int predecessorIn(const Placing& owned) const;
  Placing placing(const std::vector<GlobalOrdinal>& rows,
                  const std::vector<BlockId>& positions) const;

  const PlacingSources& sources_;
  int index_;
};

// Collective. What `numbers` has for the rows of one map, for those of another.
std::vector<BlockId> lookUp(const std::vector<BlockId>& numbers,
                            const Teuchos::RCP<const Map>& from, const Teuchos::RCP<const Map>& to);

}  // namespace ESR::ESR_INSTANCE
