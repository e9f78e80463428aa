// Which of a committed map's positions a rank gets. A survivor's own come first.
#pragma once

#include "ESR_Store.hpp"
#include "linalg/Matrices.hpp"
#include "solver/Layout.hpp"

namespace ESR::ESR_INSTANCE {

using Positions = std::vector<BlockRange>;

void appendPosition(Positions& share, BlockId position);
std::vector<BlockId> positionsIn(const Positions& share);
// The part that was on ranks that have died, or on any other, cut where those begin.
Positions lostPartOf(const Positions& share, const Layout& layout, const Job& job);
Positions newPartOf(const Positions& share, const Layout& layout, const Job& job);

// Collective. The graph's rows at some lost positions, given their global numbers.
using GraphLoader = std::function<GlobalRows(const Positions&, const std::vector<GlobalOrdinal>&)>;

// Collective. The lost rows are adopted as a solve's are. `entry` has the map's rows, and
// `loadGraph` may be empty.
Positions planShare(const Job& job, const Layout& layout, int rowBlockSize, Store& store,
                    const std::string& entry, const GraphLoader& loadGraph);

// Each lost row goes where the row goes that is as far through that rank's rows of the leader.
Positions shareLike(const Positions& ofLeader, const Layout& leader, const Layout& layout,
                    int rowBlockSize, const Job& job);

// Collective. Sends the positions of lostPartOf() to these ranks.
Positions redirect(const Positions& share, const Layout& layout, const std::vector<int>& owners,
                   const Job& job);

}  // namespace ESR::ESR_INSTANCE
