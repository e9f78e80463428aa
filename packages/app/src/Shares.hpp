// Which of a committed map's positions a rank gets. A survivor's own come first.
#pragma once

#include "app/SolveGraph.hpp"

namespace ESR::ESR_INSTANCE {

using Positions = std::vector<BlockRange>;

void appendPosition(Positions& share, BlockId position);
std::vector<BlockId> positionsIn(const Positions& share);
// The part that was on ranks that have died, or on any other, cut where those begin.
Positions lostPartOf(const Positions& share, const Layout& layout, const Job& job);
Positions newPartOf(const Positions& share, const Layout& layout, const Job& job);

// Collective. The lost rows are adopted as a solve's are. `entry` has the map's rows, and `graph`
// may be null.
Positions planShare(const Job& job, const Layout& layout, int rowBlockSize, Store& store,
                    const std::string& entry, SolveGraph* graph);

// Each lost row goes where the row goes that is as far through that rank's rows of the leader.
Positions shareLike(const Positions& ofLeader, const Layout& leader, const Layout& layout,
                    int rowBlockSize, const Job& job);

// Collective. Sends the positions of lostPartOf() to these ranks.
Positions redirect(const Positions& share, const Layout& layout, const std::vector<int>& owners,
                   const Job& job);

}  // namespace ESR::ESR_INSTANCE
