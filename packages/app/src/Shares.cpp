#include "Shares.hpp"

#include <map>

#include "comm/Collectives.hpp"
#include "comm/Evidence.hpp"
#include "comm/SparseExchange.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"
#include "solver/LostGraph.hpp"
#include "storage/BlockPartition.hpp"
#include "storage/BlocksView.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

constexpr int planner = 0;

// Empty on a rank that was not there.
Positions ownPart(const Layout& layout, const Job& job) {
  const int shard = indexOf(layout.owners, job.launchRank());
  return shard < 0 ? Positions() : Positions{layout.rowsOf(shard)};
}

Positions partOf(const Positions& share, const Layout& layout,
                 const std::function<bool(int owner)>& chosen) {
  Positions part;
  for (const BlockRange& range : share) {
    for (BlockId position = range.first; position < range.end();) {
      const int shard = layout.rankAt(position);
      const BlockRange piece = overlap(range, layout.rowsOf(shard));
      if (chosen(layout.owners[shard])) part.push_back(piece);
      position = piece.end();
    }
  }
  return part;
}

int groupOf(const Layout& layout, int rowBlockSize) {
  const bool inBlocks = std::all_of(layout.starts.begin(), layout.starts.end(),
                                    [&](BlockId start) { return start % rowBlockSize == 0; });
  return inBlocks ? rowBlockSize : 1;
}

std::vector<Survivor> survivorsOf(const Layout& layout, const Job& job) {
  const MemberIndex shardOf(layout.owners);
  std::vector<Survivor> survivors;
  for (const int member : job.members()) {
    const bool spare = !shardOf.contains(member);
    survivors.push_back(
        {spare ? 0 : static_cast<long long>(layout.rowsOf(shardOf[member]).count), spare});
  }
  return survivors;
}

// Without a graph, the ranks before and after are taken for the neighbours.
std::vector<LostPart> lostPartsOf(const Layout& layout, const Job& job) {
  const MemberIndex rankOf(job.members());
  std::vector<LostPart> lost;
  for (const int shard : deadOwners(layout, job)) {
    const BlockRange rows = layout.rowsOf(shard);
    LostPart& part = lost.emplace_back(LostPart{rows.first, std::vector<int>(rows.count, 1), {}});
    for (const int beside : {shard - 1, shard + 1}) {
      if (beside < 0 || beside == layout.ranks() || !rankOf.contains(layout.owners[beside]))
        continue;
      part.neighbours.push_back(
          {rankOf[layout.owners[beside]], 1, beside < shard ? 0 : static_cast<double>(rows.count)});
    }
  }
  return lost;
}

// Collective, but only the planner's parts change.
void addGraphs(std::vector<LostPart>& parts, const Job& job, const Layout& layout, Store& store,
               const std::string& entry, const GraphLoader& loadGraph) {
  const auto rowsAt = [&](const Positions& positions) {
    return globalRowsOf(unpackRowInfo(store.load(entry, positions)));
  };
  const std::vector<GlobalOrdinal> own = rowsAt(ownPart(layout, job));
  const GlobalOrdinal lowest =
      minOverRanks(job.libraryComm(), own.empty() ? 0 : *std::min_element(own.begin(), own.end()));
  const auto survivors = makeMap(own, lowest, asTeuchos(job.sharedComm()));
  const bool plans = job.rank() == planner;
  const std::vector<GlobalOrdinal> ids = rowsAt(plans ? lostPositions(layout, job) : Positions());
  const LostGraph lost(plans ? parts : std::vector<LostPart>(), ids);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    LostPart& part = parts[i];
    const GlobalRows rows =
        plans ? loadGraph({{part.firstPosition, part.entriesInRow.size()}}, lost.idsOf(i))
              : loadGraph({}, {});
    const LostGraph::OuterLinks links = plans ? lost.link(part, rows) : LostGraph::OuterLinks();
    part.neighbours.clear();
    addNeighbours(part, links.rows,
                  ownersIn(*survivors, links.columns.data(), links.columns.size()));
    if (isOrderedByNeighbours(part)) part.graph = {};
    Evidence::heartbeat();
  }
}

}  // namespace

void appendPosition(Positions& share, BlockId position) {
  if (share.empty() || share.back().end() != position) share.push_back({position, 0});
  ++share.back().count;
}

std::vector<BlockId> positionsIn(const Positions& share) {
  std::vector<BlockId> positions;
  for (const BlockRange& range : share) {
    for (BlockId position = range.first; position < range.end(); ++position)
      positions.push_back(position);
  }
  return positions;
}

Positions lostPartOf(const Positions& share, const Layout& layout, const Job& job) {
  const MemberIndex living(job.members());
  return partOf(share, layout, [&](int owner) { return !living.contains(owner); });
}

Positions newPartOf(const Positions& share, const Layout& layout, const Job& job) {
  return partOf(share, layout, [&](int owner) { return owner != job.launchRank(); });
}

Positions planShare(const Job& job, const Layout& layout, int rowBlockSize, Store& store,
                    const std::string& entry, const GraphLoader& loadGraph) {
  const int group = groupOf(layout, rowBlockSize);
  const std::size_t dead = deadOwners(layout, job).size();
  if (static_cast<int>(dead) == layout.ranks() && layout.ranks() != job.size()) {
    const std::vector<BlockId> starts =
        BlockPartition::even(layout.starts.back() / group, job.size(), 0).starts;
    return {{starts[job.rank()] * group, (starts[job.rank() + 1] - starts[job.rank()]) * group}};
  }
  if (static_cast<int>(dead) == layout.ranks()) return {layout.rowsOf(job.rank())};
  Positions share = ownPart(layout, job);
  if (dead == 0) return share;

  std::vector<LostPart> lost = lostPartsOf(layout, job);
  if (loadGraph) addGraphs(lost, job, layout, store, entry, loadGraph);
  Adoption adoption;
  if (job.rank() == planner) adoption = planAdoption(survivorsOf(layout, job), lost, group);
  for (const BlockRange& range :
       grantedTo(job.rank(), broadcast(job.libraryComm(), planner, adoption)))
    share.push_back(range);
  return share;
}

Positions shareLike(const Positions& ofLeader, const Layout& leader, const Layout& layout,
                    int rowBlockSize, const Job& job) {
  Positions share = ownPart(layout, job);
  const int leadersGroup = groupOf(leader, rowBlockSize);
  const int ownGroup = groupOf(layout, rowBlockSize);
  for (const BlockRange& piece : lostPartOf(ofLeader, leader, job)) {
    const int shard = leader.rankAt(piece.first);
    const BlockRange theirs = leader.rowsOf(shard);
    const BlockRange ours = layout.rowsOf(shard);
    // As with nodes and their unknowns, each of the leader's blocks may have rows of its own here.
    const BlockId group = ours.count % (theirs.count / leadersGroup) == 0 ? 1 : ownGroup;
    const auto place = [&](BlockId position) {
      return ours.first + (position - theirs.first) * ours.count / theirs.count / group * group;
    };
    if (place(piece.end()) > place(piece.first))
      share.push_back({place(piece.first), place(piece.end()) - place(piece.first)});
  }
  for (const int shard : deadOwners(layout, job)) {
    if (leader.rowsOf(shard).count == 0 && std::min(shard, job.size() - 1) == job.rank())
      share.push_back(layout.rowsOf(shard));
  }
  return share;
}

Positions redirect(const Positions& share, const Layout& layout, const std::vector<int>& owners,
                   const Job& job) {
  std::map<int, Positions> toRank;
  auto owner = owners.begin();
  for (const BlockId position : positionsIn(lostPartOf(share, layout, job)))
    appendPosition(toRank[*owner++], position);
  SparseExchange exchange;
  for (const auto& [rank, positions] : toRank) exchange.post(rank, 0, pack(positions));
  Positions adopted;
  for (const Message& message : exchange.deliver(job.libraryComm())) {
    for (const BlockRange& range : unpack<Positions>(spanOf(message.body)))
      adopted.push_back(range);
  }
  std::sort(adopted.begin(), adopted.end(),
            [](const BlockRange& a, const BlockRange& b) { return a.first < b.first; });
  Positions result = ownPart(layout, job);
  result.insert(result.end(), adopted.begin(), adopted.end());
  return result;
}

}  // namespace ESR::ESR_INSTANCE
